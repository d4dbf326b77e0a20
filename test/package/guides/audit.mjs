import { match } from 'node:assert/strict';
import { readFileSync } from 'node:fs';

/** A phone asks for a write and approves it. Then an auditor runs the guide's commands as printed. */
export default async function followAuditGuide(project, url) {
  const owner = readFileSync(project.at('data/owner.token'), 'utf8');
  const headers = { authorization: `Bearer ${owner}`, 'content-type': 'application/json' };
  const { scopes } = await (await fetch(`${url}/v1/me`, { headers })).json();
  const body = JSON.stringify({ name: 'phone', kind: 'mobile', scopes });
  const phone = await (await fetch(`${url}/v1/devices`, { method: 'POST', headers, body })).json();
  await project.run('throughline', ['chat'], {
    input: '/call device.laptop.write_file {"path": "report.txt", "content": "Revenue rose."}\ny\n',
    env: { THROUGHLINE_TOKEN: phone.token },
  });

  const blocks = project.examplesIn('guides/audit.md', 'sh');
  const follow = (command) =>
    project.run('sh', ['-ec', blocks.find((block) => block.includes(command))]);
  const approval = /report\.txt.*\n.*succeeded on device "laptop".*\n.*approved by device "phone"/;
  match(await follow('audit calls write'), approval);
  match(await follow('--approver phone'), approval);
  match(await follow('audit impact'), /"phone" \w+ is revoked[^]*Approved or denied \(1\)/);
  match(await follow('audit replay'), /approval\.resolved +by device "phone"/);
  match(await follow('audit verify'), /verified/);
}
