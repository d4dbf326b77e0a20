import { isAboutInterjection } from './bindings';
import { NEW_CHAT, chats } from './chat';
import { endReply, finishMessage, queueOccurrence } from './chat-decisions';
import { delayLeftIn } from './run-story';

const TO = { chatId: 'c', deviceId: 'd', pairingId: 'p', address: {}, isPrivate: true };
const MINUTE = 60_000;

const runContent = (n, more = {}) => ({
  kind: 'run',
  runId: `run_${'a'.repeat(24)}_${n}_abcdef`,
  fromRevision: 0,
  ...more,
});
const after = (chat, events) => events.reduce(chats.evolve, chat);

it("does not send a run's reply again for a message that joined it and is recorded only after its end", () => {
  const following = after(NEW_CHAT, finishMessage(NEW_CHAT, 'first', [runContent(1)], TO));
  const [{ replyId }] = following.replies;
  const told = after(following, endReply(following, { replyId, outcome: 'sent' }));
  expect(finishMessage(told, 'second', [runContent(1)], TO)).toEqual([
    { type: 'chat.handled', data: { messageKey: 'second' } },
  ]);
});

it("keeps each of a schedule's runs once, and only the latest 24 that wait", () => {
  let chat = NEW_CHAT;
  for (let n = 0; n < 60; n += 1)
    chat = after(chat, queueOccurrence(chat, runContent(n >> 1, { scheduleId: 's' }), TO));
  expect(chat.replies.map(({ content }) => Number(content.runId.split('_')[2]))).toEqual(
    Array.from({ length: 24 }, (_, n) => n + 6),
  );
});

it.each([
  [true, 120, 5],
  [false, 20, 5],
  [false, 120, 90],
])(
  'says %s of a message about a reminder after %d quiet minutes, %d minutes on',
  (is, quiet, on) => {
    expect(isAboutInterjection(0, quiet * MINUTE, (quiet + on) * MINUTE)).toBe(is);
  },
);

it('tells of a wait for a rate limit only while it lasts, and if it is long in all', () => {
  const at = (seconds) => new Date(seconds * 1000);
  const delay = (from, until) => ({
    type: 'run.delayed',
    at: at(from).toISOString(),
    data: { until: at(until).toISOString() },
  });
  expect(delayLeftIn([delay(0, 6)], at(0))).toBeUndefined();
  expect(delayLeftIn([delay(0, 6), delay(6, 12)], at(6))).toBe(6);
  expect(delayLeftIn([delay(0, 30)], at(31))).toBeUndefined();
  const step = { type: 'tool.proposed', data: {} };
  expect(delayLeftIn([delay(0, 6), step, delay(60, 62)], at(60))).toBeUndefined();
});
