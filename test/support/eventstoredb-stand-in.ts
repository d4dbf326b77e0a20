import { EventEmitter, once } from 'node:events';
import { promisify } from 'node:util';
import { ServerFeaturesService } from '@eventstore/db-client/generated/serverfeatures_grpc_pb';
import {
  SupportedMethod,
  SupportedMethods,
} from '@eventstore/db-client/generated/serverfeatures_pb';
import { StreamIdentifier } from '@eventstore/db-client/generated/shared_pb';
import { Status } from '@eventstore/db-client/generated/status_pb';
import { StreamsService } from '@eventstore/db-client/generated/streams_grpc_pb';
import { BatchAppendResp, ReadResp } from '@eventstore/db-client/generated/streams_pb';
import { Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import { Any } from 'google-protobuf/google/protobuf/any_pb';
import { newCertificate } from './certificate';
import { cleanUp } from './cleanup';
import { Users, rightFor } from './eventstoredb-users';

const MAX_APPEND_BYTES = 1_048_576;

/** Encoding is slow, so each stored event is encoded once, and is then sent as bytes. */
const STREAMS = {
  ...StreamsService,
  read: {
    ...StreamsService.read,
    responseSerialize: (it) =>
      Buffer.isBuffer(it) ? it : StreamsService.read.responseSerialize(it),
  },
};

const nameIn = (options) =>
  Buffer.from(options.getStreamIdentifier().getStreamName_asU8()).toString();
const identifierOf = (name) =>
  new StreamIdentifier().setStreamName(Uint8Array.from(Buffer.from(name)));

function failure(code, entries) {
  const metadata = new Metadata();
  for (const [key, value] of Object.entries(entries)) metadata.set(key, String(value));
  return { code, details: entries.exception ?? 'Unexpected error', metadata };
}

function objectionOf(name) {
  const details = new Any().setTypeUrl(`type.googleapis.com/event_store.client.${name}`);
  return new BatchAppendResp().setError(new Status().setMessage(name).setDetails(details));
}

/**
 * As much of EventStoreDB's gRPC interface as the store uses, in memory, with the real server's
 * awkward habits: ids alone make a retry, positions have gaps, truncated events stay in `$all`.
 */
export class StandIn {
  log = [];
  streams = new Map();
  subscriptions = new Set();
  changes = new EventEmitter().setMaxListeners(0);
  /** Set to another stand-in, this one is its follower, and never catches up. */
  leader = undefined;
  /** The next this many calls fail as they do while a cluster elects a leader. */
  failures = 0;
  /** The names of the messages with which the next appends are answered. */
  objections = [];
  /** Like the real server, it has users only with TLS. */
  users = undefined;
  /** Counts the events that reads have been answered with. */
  eventsSent = 0;

  static async start({ tls = false } = {}) {
    const standIn = new StandIn();
    const certificate = tls && (await newCertificate());
    if (tls) standIn.users = new Users();
    const server = new Server();
    server.addService(STREAMS, { read: standIn.read, batchAppend: standIn.batchAppend });
    const batchAppend = new SupportedMethod()
      .setServiceName('event_store.client.streams.streams')
      .setMethodName('batchappend');
    server.addService(ServerFeaturesService, {
      getSupportedMethods: (_, answer) =>
        answer(null, new SupportedMethods().setMethodsList([batchAppend])),
    });
    standIn.port = await promisify(server.bindAsync.bind(server))(
      '127.0.0.1:0',
      certificate
        ? ServerCredentials.createSsl(null, [
            {
              cert_chain: Buffer.from(certificate.cert),
              private_key: Buffer.from(certificate.key),
            },
          ])
        : ServerCredentials.createInsecure(),
    );
    standIn.url = `esdb://127.0.0.1:${standIn.port}?${certificate ? `tlsCAFile=${certificate.certFile}` : 'tls=false'}`;
    cleanUp.add(() => server.forceShutdown());
    return standIn;
  }

  urlFor(login) {
    return this.url.replace('//', `//${login}@`);
  }

  /** Once the read that `ask` makes has found its events, gives the function that lets it answer. */
  holdAnswerTo(ask) {
    return new Promise((held) => {
      this.hold = () => {
        this.hold = undefined;
        return new Promise((release) => held(release));
      };
      ask();
    });
  }

  /** A login is checked once, when its call begins. Gives the test of a right, or ends the call. */
  admit(call) {
    if (!this.users) return () => true;
    const rights = this.users.rightsOf(call);
    if (rights) return (access, stream) => rights.includes(rightFor(access, stream));
    call.emit('error', { code: status.UNAUTHENTICATED, details: 'Unauthenticated' });
    return undefined;
  }

  refusal(call) {
    if (this.failures > 0 && this.failures--) return failure(status.UNKNOWN, {});
    if (!this.leader || call.metadata.get('requires-leader')[0] !== 'true') return undefined;
    return failure(status.NOT_FOUND, {
      exception: 'not-leader',
      'leader-endpoint-host': '127.0.0.1',
      'leader-endpoint-port': this.leader.port,
    });
  }

  batchAppend = (call) => {
    const may = this.admit(call);
    if (!may) return;
    call.on('data', (request) => {
      const refusal = this.refusal(call);
      if (refusal) return call.emit('error', refusal);
      const [options, messages] = [request.getOptions(), request.getProposedMessagesList()];
      const bytes = messages.reduce(
        (sum, it) =>
          sum +
          it.getData_asU8().length +
          it.getCustomMetadata_asU8().length +
          2 * it.getMetadataMap().get('type').length,
        0,
      );
      const objection =
        this.objections.shift() ??
        (may('w', nameIn(options))
          ? bytes >= MAX_APPEND_BYTES && 'MaximumAppendSizeExceeded'
          : 'AccessDenied');
      const answer = objection ? objectionOf(objection) : this.store(options, messages);
      call.write(answer.setCorrelationId(request.getCorrelationId()));
    });
  };

  store(options, messages) {
    const name = nameIn(options);
    const events = this.streams.get(name) ?? [];
    const ids = messages.map((message) => message.getId().getString());
    const known = events.findIndex(({ id }) => id === ids[0]);
    const anywhere = known < 0 ? events.length : known;
    const start = options.hasAny()
      ? anywhere
      : options.hasNoStream()
        ? 0
        : Number(options.getStreamPosition()) + 1;

    if (start === events.length) {
      this.streams.set(name, events);
      for (const [n, message] of messages.entries()) {
        const event = {
          name,
          id: ids[n],
          message,
          number: events.length,
          position: this.log.length * 100 + 7,
        };
        events.push(event);
        this.log.push(event);
        this.changes.emit('event', event);
      }
    } else if (!ids.every((id, n) => events[start + n]?.id === id)) {
      return objectionOf('WrongExpectedVersion');
    }
    return new BatchAppendResp().setSuccess(
      new BatchAppendResp.Success().setCurrentRevision(String(start + ids.length - 1)),
    );
  }

  read = async (call) => {
    const options = call.request.getOptions();
    const may = this.admit(call);
    if (!may) return;
    if (!may('r', options.hasAll() ? '$all' : nameIn(options.getStream())))
      return call.emit('error', failure(status.PERMISSION_DENIED, { exception: 'access-denied' }));
    const refusal = this.refusal(call);
    if (refusal) return call.emit('error', refusal);
    if (options.hasSubscription())
      return this.subscribe(call, new RegExp(options.getFilter().getEventType().getRegex()));

    const backwards = options.getReadDirection() === 1;
    const events = options.hasAll()
      ? this.fromAll(options.getAll(), backwards)
      : this.fromStream(options.getStream(), backwards);
    await this.hold?.();
    if (events === 'invented') return call.emit('error', failure(status.UNKNOWN, {}));
    if (!events)
      call.write(
        new ReadResp().setStreamNotFound(
          new ReadResp.StreamNotFound().setStreamIdentifier(
            options.getStream().getStreamIdentifier(),
          ),
        ),
      );
    for (const event of events?.slice(0, Number(options.getCount())) ?? []) {
      if (call.cancelled) return;
      this.eventsSent += 1;
      if (!call.write(responseFor(event))) await drained(call);
    }
    call.end();
  };

  fromAll(options, backwards) {
    const at = options.hasPosition()
      ? (Number(options.getPosition().getCommitPosition()) - 7) / 100
      : options.hasEnd()
        ? this.log.length
        : 0;
    if (options.hasPosition() && !this.log[at]) return 'invented';
    return backwards ? this.log.slice(0, at).reverse() : this.log.slice(at);
  }

  fromStream(options, backwards) {
    const metadata = this.streams
      .get(`$$${nameIn(options)}`)
      ?.at(-1)
      .message.getData_asU8();
    const { $tb = 0 } = metadata ? JSON.parse(Buffer.from(metadata).toString()) : {};
    const events = this.streams.get(nameIn(options));
    return backwards
      ? events?.slice($tb).reverse()
      : events?.slice(Math.max($tb, Number(options.getRevision())));
  }

  subscribe(call, types) {
    const forward = (event) =>
      types.test(event.message.getMetadataMap().get('type')) && call.write(responseFor(event));
    const leave = () => this.subscriptions.delete(call) && this.changes.off('event', forward);
    this.subscriptions.add(call.on('cancelled', leave).on('finish', leave));
    this.changes.on('event', forward);
    call.write(new ReadResp().setConfirmation(new ReadResp.SubscriptionConfirmation()));
  }
}

async function drained(call) {
  const done = new AbortController();
  await Promise.race(['drain', 'cancelled'].map((event) => once(call, event, done))).finally(() =>
    done.abort(),
  );
}

function responseFor(event) {
  return (event.bytes ??= StreamsService.read.responseSerialize(messageFor(event)));
}

function messageFor({ name, message, number, position }) {
  const event = new ReadResp.ReadEvent.RecordedEvent()
    .setId(message.getId())
    .setStreamIdentifier(identifierOf(name))
    .setStreamRevision(String(number))
    .setCommitPosition(String(position))
    .setPreparePosition(String(position))
    .setData(message.getData_asU8())
    .setCustomMetadata(message.getCustomMetadata_asU8());
  message.getMetadataMap().forEach((value, key) => event.getMetadataMap().set(key, value));
  return new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(event));
}
