import { WebClient } from '@slack/web-api';
import { SlackService } from '../../../../test/support/channels/slack';
import { SlackHistory } from './history';

let slack, history;

beforeAll(async () => {
  slack = await SlackService.start();
  slack.isCutOff = true;
  const web = new WebClient(slack.config.botToken, { slackApiUrl: `${slack.config.apiRoot}/` });
  history = new SlackHistory(web, { id: 'UBOT' }, console, new AbortController().signal);
});

/** Writes the texts a second apart, those with "bot" as the bot, and answers which count as missed. */
async function missedOf(texts, { handled = [], knownReplies = [] }) {
  const me = slack.person();
  const secondOf = (text) => 1_700_000_000 + texts.indexOf(text);
  for (const text of texts) {
    if (text.includes('bot')) slack.keepReply(me.id, text, { ts: `${secondOf(text)}.000000` });
    else await me.writes(text, { sentAt: secondOf(text) });
  }
  const missed = await history.missedIn({
    senderId: me.id,
    pairedAt: new Date(0),
    addresses: [],
    hasHandled: (key) => handled.some((text) => key.includes(` ${secondOf(text)}.`)),
    knowsReplyAt: (time) => knownReplies.map(secondOf).includes(time.getTime() / 1000),
  });
  return missed.map(({ text }) => text);
}

it('goes on after the last handled message, although the bot has written since', async () => {
  const log = { handled: ['b'], knownReplies: ['bot'] };
  expect(await missedOf(['a', 'b', 'c', 'bot', 'd'], log)).toEqual(['c', 'd']);
});

it('leaves out what was answered after the backup that the log comes from', async () => {
  const log = { handled: ['a'], knownReplies: ['bot 1'] };
  expect(await missedOf(['a', 'bot 1', 'b', 'bot 2', 'c'], log)).toEqual(['c']);
});
