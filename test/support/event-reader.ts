import { once } from 'node:events';
import { get } from 'node:http';
import { createParser } from 'eventsource-parser';
import { cleanUp } from './cleanup';
import { assertFramesDocumented, openApi } from './openapi';
import { until } from './until';

/** Reads one response of server-sent events, and keeps all that came. */
export class EventReader {
  frames = [];
  ended = false;

  static async open({ url, token }, path, lastEventId = undefined) {
    const headers = {
      authorization: `Bearer ${token}`,
      ...(lastEventId !== undefined && { 'last-event-id': lastEventId }),
    };
    // The server may be gone by the time that an event is checked.
    await openApi(url);
    const [response] = await once(get(url + path, { headers, agent: false }), 'response');
    if (response.statusCode !== 200) throw new Error(`${path} answered ${response.statusCode}`);
    return new EventReader(url, path, response);
  }

  constructor(
    readonly url,
    readonly path,
    readonly response,
  ) {
    const parser = createParser({
      onEvent: ({ id, event, data }) => this.frames.push({ id, event, data: JSON.parse(data) }),
    });
    response.setEncoding('utf8').on('data', (text) => parser.feed(text));
    response.on('error', () => undefined).on('close', () => (this.ended = true));
    cleanUp.add(() => this.close());
  }

  /** The envelopes of the stored events. */
  get events() {
    return this.frames.filter(({ id }) => id !== undefined).map(({ data }) => data);
  }

  get lastEventId() {
    return this.frames.findLast(({ id }) => id !== undefined)?.id;
  }

  of(type) {
    return this.frames.filter(({ event }) => event === type).map(({ data }) => data);
  }

  /** Waits for the nth frame of a type, and returns its data. */
  async sees(type, n = 1) {
    const data = await until(
      () => this.of(type)[n - 1],
      () => `${type} number ${n} after ${this.frames.map(({ event }) => event).join(' ')}`,
    );
    await assertFramesDocumented(this.url, 'GET', this.path, [{ data }]);
    return data;
  }

  ends() {
    return until(() => this.ended);
  }

  close() {
    this.response.destroy();
    return this.ends();
  }
}
