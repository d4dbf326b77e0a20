import { Narration } from '#libs/contracts';
import { FakeModel } from '../support/fake-model';
import { SHORT_LEASES, Server } from '../support/server';
import { until } from '../support/until';

/** What a chat that reads these frames shows. */
function shownBy(runId, ...readers) {
  const narration = new Narration(runId);
  const texts = new Map();
  for (const { id, event, data } of readers.flatMap(({ frames }) => frames)) {
    for (const beat of narration.tell(id === undefined ? { type: event, data } : data)) {
      if (beat.is === 'text grows')
        texts.set(beat.messageId, (texts.get(beat.messageId) ?? '') + beat.text);
      if (beat.is === 'text retracted') texts.delete(beat.messageId);
    }
  }
  return [...texts.values()];
}

it('streams a reply on every node, and carries on after its worker is killed, with no call repeated', async () => {
  const model = await FakeModel.start();
  const gateway = await Server.start({ role: 'gateway', env: model.env, limits: SHORT_LEASES });
  const [other, worker] = await Promise.all([gateway.peer('gateway'), gateway.peer('worker')]);
  const owner = await gateway.newOwner();
  const link = await (await owner.newDevice('laptop')).attach();
  const session = await owner.openSession({ mode: 'auto' });
  const early = await owner.follow(session);
  const runId = await owner.submit(session, 'save it');
  (await model.next()).call('save', {}).finish();
  const exchange = (await model.next()).text('It is');
  await early.sees('message.delta');
  await early.close();

  exchange.text(' saved,');
  const [late, resumed] = await Promise.all([
    owner.at(other).follow(session),
    owner.at(other).follow(session, early.lastEventId),
  ]);
  const views = () => [shownBy(runId, late), shownBy(runId, early, resumed)];
  await until(
    () => views().every(([text]) => text === 'It is saved,'),
    () => JSON.stringify(views()),
  );

  await worker.restart('SIGKILL');
  const again = await model.next();
  expect(again.body.messages).toEqual(exchange.body.messages);
  again.text('Saved', ' once.').finish();
  await Promise.all([late.sees('run.completed'), resumed.sees('run.completed')]);
  expect(views()).toEqual([['Saved once.'], ['Saved once.']]);
  expect(link.calls).toHaveLength(1);
});
