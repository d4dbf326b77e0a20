import { UpdateReader } from './updates';

const BOT = { id: 1, is_bot: true, first_name: 'Bot', username: 'our_bot' };
const ME = { id: 2, first_name: 'Me' };
const ANN = { id: 3, first_name: 'Ann', last_name: 'Lee' };
const FILE = { file_id: 'f', file_unique_id: 'u' };
const MESSAGE = { message_id: 5, date: 1, chat: { id: 2, type: 'private' }, from: ME };

const read = (fields, kind = 'message') =>
  new UpdateReader(BOT, jest.fn()).read([{ update_id: 1, [kind]: { ...MESSAGE, ...fields } }]);

it.each([
  [
    {
      text: '😀 see here, not that',
      entities: [
        { type: 'text_link', offset: 7, length: 4, url: 'https://x.test' },
        { type: 'strikethrough', offset: 17, length: 4 },
      ],
    },
    '😀 see here (https://x.test), not ~~that~~',
  ],
  [{ text: 'a', link_preview_options: { url: 'https://x.test' } }, 'a\n[Link: https://x.test]'],
  [{ location: { latitude: 1.5, longitude: 2 } }, '[Location: latitude 1.5, longitude 2]'],
  [{ contact: { ...ANN, phone_number: '+1' } }, '[Contact: Ann Lee, +1]'],
  [{ sticker: { ...FILE, emoji: '👍' } }, '[Sticker: 👍]'],
  [{ dice: { emoji: '🎲', value: 4 } }, '[Dice: 🎲 shows 4]'],
  [
    { poll: { question: 'Q', options: [{ text: 'a', voter_count: 2 }] } },
    '[Poll: Q]\n- a (2 votes)',
  ],
  [
    { checklist: { title: 'T', tasks: [{ text: 'a', completion_date: 9 }, { text: 'b' }] } },
    '[Checklist: T]\n- [x] a\n- [ ] b',
  ],
  [
    {
      rich_message: {
        blocks: [
          { type: 'paragraph', text: ['See ', { type: 'url', text: 'it', url: 'https://x.test' }] },
          { type: 'list', items: [{ label: '1.', blocks: [{ type: 'paragraph', text: 'a' }] }] },
          { type: 'table', cells: [[{ text: 'b' }, { text: 'c' }]], caption: 'd' },
          { type: 'photo', photo: [FILE], caption: { text: 'e' } },
        ],
      },
    },
    'See it (https://x.test)\n1. a\nb | c\nd\ne',
  ],
])('reads %j', (fields, text) => {
  expect(read(fields).text).toBe(text);
});

it.each([
  [{ voice: FILE }, 'voice-u.ogg'],
  [{ video_note: FILE }, 'video_note-u.mp4'],
  [{ animation: FILE, document: FILE }, 'animation-u.mp4'],
  [{ text: 'What is it?', reply_to_message: { from: ANN, photo: [FILE] } }, 'photo-u.jpg'],
])('finds the one file in %j', (fields, name) => {
  expect(read(fields).files).toMatchObject([{ name }]);
});

it.each([
  [{ reply_to_message: { from: ANN, text: 'a' } }, { by: 'other', author: 'Ann Lee', text: 'a' }],
  [
    { reply_to_message: { from: ME, text: 'a b' }, quote: { text: 'b' } },
    { by: 'sender', text: 'b' },
  ],
  [
    {
      reply_to_message: { from: ME, text: 'a', forward_origin: { type: 'user', sender_user: ANN } },
    },
    { by: 'other', author: 'Ann Lee' },
  ],
  [
    {
      external_reply: { origin: { type: 'channel', chat: { title: 'News' } } },
      quote: { text: 'a' },
    },
    { by: 'other', author: 'News', text: 'a' },
  ],
  [{ via_bot: { first_name: 'Wiki' } }, { by: 'other', text: '@our_bot' }],
  [{ venue: { title: 'Inn', address: 'Road' } }, { by: 'other', text: 'Place: Inn, Road' }],
])('tells whose words %j holds', (fields, quote) => {
  expect(read({ text: '@our_bot', ...fields }).quotes).toMatchObject([quote]);
});

it('says what it cannot read, and takes no note of Telegram for a message', () => {
  expect(read({ story: { id: 1 } }).unread).toEqual([expect.stringMatching(/story/)]);
  expect(read({ text: 'a', reply_to_message: { forum_topic_created: {} } }).quotes).toEqual([]);
  expect(read({ checklist_tasks_done: {}, reply_to_message: MESSAGE })).toBeUndefined();
  expect(read({ location: { latitude: 1, longitude: 2 } }, 'edited_message')).toBeUndefined();
});
