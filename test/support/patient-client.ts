import { randomUUID } from 'node:crypto';
import { Api } from './api';
import { until } from './until';

/** Behaves as the manual asks: it repeats a request that got no answer or a 503, under the same key, at the next gateway. */
export class PatientClient {
  next = 0;

  constructor(
    readonly gateways,
    readonly token,
  ) {}

  anyGateway(token = this.token) {
    return new Api(this.gateways[this.next++ % this.gateways.length].url, token);
  }

  /** The body of the first answer that counts. A refusal is thrown, unless its status is one of `bearable`. */
  request(method, path, body = undefined, bearable = []) {
    const headers = { 'idempotency-key': randomUUID() };
    return until(
      async () => {
        const answer = await this.anyGateway()
          .request(method, path, body, headers)
          .catch(unlessCut);
        if (!answer || answer.status === 503) return false;
        if (answer.status < 400 || bearable.includes(answer.status)) return answer.body;
        throw new Error(`${method} ${path}: ${JSON.stringify(answer.body)}`);
      },
      () => `an answer to ${method} ${path}`,
    );
  }
}

/** Ignores the error of a connection that was refused or cut. */
function unlessCut(error) {
  if (!['ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'].includes(error.code)) throw error;
}
