import { z } from 'zod';
import { isButtonCommand } from '../buttons';
import { roomOf, type Inbound, type Routing } from '../inbound';
import { asTyped, contentsOf, shown, type Download } from './contents';

const id = z.string().max(100);

const written = shown.extend({
  // Any other subtype is a join, a deletion or the like.
  subtype: z.enum(['file_share', 'thread_broadcast', 'me_message']).optional(),
  bot_id: z.null().optional(),
  user: id,
  ts: id,
  thread_ts: id.optional(),
  edited: z.object({ ts: id }).optional(),
});

const eventEnvelope = z.object({
  event: written.extend({ type: z.enum(['message', 'app_mention']), channel: id }),
});

const changeEnvelope = z.object({
  event: z.object({
    subtype: z.literal('message_changed'),
    channel: id,
    message: z.looseObject({ text: z.string(), edited: z.object({ ts: id }) }),
    previous_message: z.object({ text: z.string() }).optional(),
  }),
});

const pressEnvelope = z.object({
  user: z.object({ id }),
  channel: z.object({ id }),
  message: z.object({ thread_ts: id.optional() }).optional(),
  actions: z.array(z.object({ value: z.string(), action_ts: id })),
});

const commandEnvelope = z.object({
  trigger_id: id,
  user_id: id,
  channel_id: id,
  text: z.string(),
  response_url: z.string().optional(),
});

export interface SlackInbound extends Inbound {
  /** A button or a slash command is no message in the chat, and has no `ts`. */
  readonly ts?: string;
  /** Only a slash command has a response URL. */
  readonly responseUrl?: string;
}

export interface Bot {
  readonly id: string;
  readonly download: Download;
}

/** Returns undefined for anything that is not a person's message to the bot. */
export function inboundOf(type: string, body: unknown, bot: Bot): SlackInbound | undefined {
  if (type === 'events_api') return changeIn(body, bot) ?? messageIn(body, bot);
  if (type === 'interactive') return pressIn(body);
  return type === 'slash_commands' ? commandIn(body) : undefined;
}

/** An edited mention comes as another `app_mention`. */
export function messageIn(body: unknown, bot: Bot): SlackInbound | undefined {
  const event = eventEnvelope.safeParse(body).data?.event;
  if (!event || event.user === bot.id || (event.type === 'message' && !isDirect(event.channel)))
    return undefined;
  const { channel, ts, edited } = event;
  return {
    key: keyOf(channel, ts),
    ts,
    ...routingOf(event.user, channel, event.thread_ts === ts ? undefined : event.thread_ts),
    ...contentsOf({ ...event, text: event.text.replaceAll(`<@${bot.id}>`, '') }, bot.download),
    sentAt: timeOf(ts),
    edit: edited && { key: `${keyOf(channel, ts)} ${edited.ts}`, at: timeOf(edited.ts) },
  };
}

/** A message also changes when it gets a preview or a reply, and that is no edit. */
function changeIn(body: unknown, bot: Bot): SlackInbound | undefined {
  const change = changeEnvelope.safeParse(body).data?.event;
  if (!change || change.message.text === change.previous_message?.text) return undefined;
  return messageIn({ event: { ...change.message, type: 'message', channel: change.channel } }, bot);
}

function pressIn(body: unknown): Inbound | undefined {
  const press = pressEnvelope.safeParse(body).data;
  const action = press?.actions[0];
  if (!press || !action || !isButtonCommand(action.value)) return undefined;
  return {
    key: `${press.user.id} ${action.action_ts}`,
    ...routingOf(press.user.id, press.channel.id, press.message?.thread_ts),
    sentAt: timeOf(action.action_ts),
    text: action.value,
  };
}

/** Slack intercepts a leading slash, so the app has one slash command that takes ours as its text. */
function commandIn(body: unknown): SlackInbound | undefined {
  const command = commandEnvelope.safeParse(body).data;
  if (!command) return undefined;
  const routing = routingOf(command.user_id, command.channel_id);
  return {
    key: command.trigger_id,
    ...routing,
    // It may have been typed in a direct chat with somebody else.
    replyTo: routing.place.kind === 'direct' ? routing.home : routing.replyTo,
    text: `/${asTyped(command.text).replace(/^\//, '') || 'help'}`,
    responseUrl: command.response_url,
  };
}

function routingOf(user: string, channel: string, thread?: string): Routing {
  return {
    sender: { id: user, name: null },
    place: isDirect(channel) ? { kind: 'direct' } : roomOf(channel, thread),
    // The user is recorded so that we can answer privately if the bot may not post in that room.
    replyTo: { channel, ...(thread && { thread }), ...(!isDirect(channel) && { user }) },
    home: { channel: user },
  };
}

/** An `event_id` is not a usable key: history has none, and a message that arrives as two kinds of event has two. */
export function keyOf(channel: string, ts: string): string {
  return `${channel} ${ts}`;
}

export function timeOf(ts: string): Date {
  return new Date(Number(ts) * 1000);
}

export function isDirect(channel: string): boolean {
  return channel.startsWith('D');
}
