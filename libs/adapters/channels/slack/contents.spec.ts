import { inboundOf } from './envelopes';
import { isSlack } from './files';

const MESSAGE = { type: 'message', channel: 'D1', user: 'U1', ts: '1.1' };
const read = (fields) =>
  inboundOf(
    'events_api',
    { event: { ...MESSAGE, ...fields } },
    { id: 'UBOT', download: jest.fn() },
  );

it.each([
  ['<https://x.test/here|here>', 'here (https://x.test/here)'],
  ['<http://x.test|x.test> <mailto:a@x.test|a@x.test>', 'x.test a@x.test'],
  ['<@U2> <#C1|general> <!here> <!date^1^{date}|May 1>', '@U2 #general @here May 1'],
  ['&lt;b&gt; &amp;lt;', '<b> &lt;'],
])('reads %j as %j', (text, typed) => {
  expect(read({ text }).text).toBe(typed);
});

it("takes a forwarded message, its files and a preview for others' words, and a pasted table for the sender's", () => {
  const link = { type: 'link', url: 'https://x.test', text: 'b' };
  const cell = { type: 'rich_text', elements: [{ type: 'rich_text_section', elements: [link] }] };
  const attachments = [
    { is_share: true, author_name: 'Ann', text: 'Pay', files: [{ id: 'F1', name: 'bill.pdf' }] },
    { from_url: 'https://x.test', title: 'News', fields: 'odd' },
    { blocks: [{ type: 'table', rows: [[{ type: 'raw_text', text: 'a' }, cell]] }] },
  ];
  expect(read({ text: 'See', attachments })).toMatchObject({
    text: 'See\na | b (https://x.test)',
    files: [{ name: 'bill.pdf' }],
    quotes: [
      { kind: 'forward', by: 'other', author: 'Ann', text: 'Pay' },
      { kind: 'preview', by: 'other', text: 'News\nhttps://x.test' },
    ],
  });
});

it('fetches no file from another service, and says so', () => {
  const files = [{ id: 'F1', name: 'Plan', mode: 'external', url_private: 'https://docs.test/1' }];
  expect(read({ files })).toMatchObject({
    files: [],
    quotes: [{ text: 'Plan (https://docs.test/1)' }],
    unread: [expect.stringMatching(/another service/)],
  });
});

it('takes a new preview on an edited message for no edit', () => {
  const message = { ...MESSAGE, text: 'a', edited: { ts: '2.2' } };
  const change = (text) =>
    read({ subtype: 'message_changed', message, previous_message: { text } });
  expect([change('a'), change('b').edit.key]).toEqual([undefined, 'D1 1.1 2.2']);
});

it.each([
  ['https://files.slack.com/a', true],
  ['http://files.slack.com/a', false],
  ['https://notslack.com/a', false],
  ['https://files.slack.com.else.test/a', false],
])('says of %s that it may get the token: %s', (url, isAllowed) => {
  expect(isSlack(new URL(url), 'https://slack.com/api/')).toBe(isAllowed);
});
