import { buffer } from 'node:stream/consumers';
import { partsOfForm } from './service';

const SIGN_IN_PAGE = '/sign-in?redir=file';

/** Slack's files: their downloads, and the three steps of an upload. */
export class SlackFiles {
  stored = new Map();

  constructor(readonly service) {}

  get origin() {
    return `http://127.0.0.1:${this.service.port}`;
  }

  /** Returns the file as an event shows it. */
  add(file) {
    const id = `F${this.stored.size}`;
    this.stored.set(id, file);
    return { id, name: file.name, mimetype: file.type, size: file.bytes ?? file.data?.length };
  }

  'files.info'({ file: id }) {
    const { type: mimetype, isWithheld } = this.stored.get(id) ?? {};
    if (!mimetype) return { ok: false, error: 'file_not_found' };
    const url_private_download = `${this.origin}/files/${isWithheld ? 'none' : id}`;
    return { ok: true, file: { id, mimetype, url_private_download } };
  }

  'files.getUploadURLExternal'({ filename: name, length }) {
    if (!(Number(length) > 0)) return { ok: false, error: 'missing_argument' };
    const { id } = this.add({ name });
    return { ok: true, file_id: id, upload_url: `${this.origin}/files/${id}` };
  }

  /** Without the right token, a download leads to a page and not to an error. */
  async serve(request, response) {
    const file = this.stored.get(request.url.replace('/files/', ''));
    if (request.method === 'POST') {
      file.data = partsOfForm(request, await buffer(request)).body.data;
      return response.end('OK');
    }
    if (request.url === SIGN_IN_PAGE)
      return response.writeHead(200, { 'content-type': 'text/html' }).end('<p>Sign in</p>');
    if (!file || request.headers.authorization !== `Bearer ${this.service.config.botToken}`)
      return response.writeHead(302, { location: SIGN_IN_PAGE }).end();
    return response.writeHead(200, { 'content-type': file.type }).end(file.data);
  }
}
