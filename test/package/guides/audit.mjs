import { match } from 'node:assert/strict';

export default async function followAuditGuide(project) {
  match(await project.run('throughline', ['audit', 'replay', '--device', 'laptop']), /write_file/);
}
