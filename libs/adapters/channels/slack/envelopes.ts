import { z } from 'zod';
import { approvalIn } from '../buttons';
import { roomOf, type Inbound, type Routing } from '../channel';

const id = z.string().max(100);

const eventEnvelope = z.object({
  event: z.object({
    type: z.enum(['message', 'app_mention']),
    // Any other subtype is an edit, a join or the like.
    subtype: z.enum(['file_share', 'thread_broadcast']).optional(),
    bot_id: z.null().optional(),
    user: id,
    channel: id,
    ts: id,
    thread_ts: id.optional(),
    text: z.string().default(''),
    files: z.array(z.unknown()).default([]),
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

interface SlackInbound extends Inbound {
  /** Only a slash command has a response URL. */
  readonly responseUrl?: string;
}

/** Returns undefined for anything that is not a person's message to the bot. */
export function inboundOf(type: string, body: unknown, botId: string): SlackInbound | undefined {
  if (type === 'events_api') return messageIn(body, botId);
  if (type === 'interactive') return pressIn(body);
  return type === 'slash_commands' ? commandIn(body) : undefined;
}

export function messageIn(body: unknown, botId: string): Inbound | undefined {
  const event = eventEnvelope.safeParse(body).data?.event;
  if (!event || event.user === botId || (event.type === 'message' && !isDirect(event.channel)))
    return undefined;
  return {
    key: keyOf(event.channel, event.ts),
    ...routingOf(event.user, event.channel, event.thread_ts),
    sentAt: timeOf(event.ts),
    text: asTyped(event.text.replaceAll(`<@${botId}>`, '')),
    hasMedia: event.files.length > 0,
  };
}

function pressIn(body: unknown): Inbound | undefined {
  const press = pressEnvelope.safeParse(body).data;
  const action = press?.actions[0];
  if (!press || !action || !approvalIn(action.value)) return undefined;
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

/** Slack rewrites links and escapes three characters, which this undoes. */
function asTyped(text: string): string {
  return text
    .replace(
      /<((?:https?|mailto|tel):[^|<>]*)(?:\|([^<>]*))?>/g,
      (_, url: string, label?: string) =>
        label && url.endsWith(label) ? label : label ? `${label} (${url})` : url,
    )
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&')
    .trim();
}
