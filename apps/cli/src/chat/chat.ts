import type { Client, Schemas, SessionItem } from '#libs/client';
import { MAX_ATTACHMENTS } from '#libs/contracts/vocabulary';
import { Wakeup } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import { isUnauthorized } from '../connection';
import { describeForgetting } from '../forgetting';
import { lines } from '../output';
import { uploadNamedFile } from '../upload';
import { Narrator, toolsLine } from './narrator';
import { Screen } from './screen';

type Ask = Extract<SessionItem, { type: 'approval.requested' | 'question.asked' }>;

/**
 * Connects a terminal to a session. Everything that is shown or asked comes from the session's
 * stream, so the actions of other devices appear here too. Piped input is read one line at a time,
 * whenever input is due.
 */
export class Chat {
  private readonly screen = new Screen();
  private readonly narrator = new Narrator(this.screen);
  private readonly changed = new Wakeup();
  private readonly leaving = new AbortController();
  private lines: string[] = [];
  private inputEnded = false;
  private revision = -1;
  private activeRunId: string | undefined;
  private readonly endedRuns = new Set<string>();
  private asks: Ask[] = [];
  /** This call waits for a sleeping device. */
  private wait: { runId: string; callId: string } | undefined;
  private shown: Ask | undefined;
  private unseenSlugs = '';
  private attachments: string[] = [];

  constructor(
    private readonly client: Client,
    private readonly me: Schemas['Me'],
    private readonly session: Schemas['SessionDetail'],
  ) {}

  async run(): Promise<void> {
    this.screen.input
      .on('line', (line) => {
        this.receive(line);
      })
      .on('SIGINT', () => {
        this.receive(this.activeRunId ? '/cancel' : '/quit');
      })
      .on('close', () => {
        this.inputEnded = true;
        this.changed.notify();
      });
    try {
      await Promise.race([this.follow(), this.converse()]);
    } finally {
      this.leaving.abort();
      this.screen.hidePrompt();
      this.screen.input.close();
    }
  }

  private get wantsInput(): boolean {
    return this.revision >= this.session.revision && (!this.activeRunId || this.asks.length > 0);
  }

  /** A person's typing ahead must never become the answer to an approval that they have not seen. */
  private receive(line: string): void {
    if (this.screen.interactive && !this.wantsInput && !isControl(line)) {
      this.screen.print('A run is under way. Ctrl-C cancels it.');
      return;
    }
    this.lines.push(line);
    this.changed.notify();
  }

  private async follow(): Promise<void> {
    const options = { children: true, signal: this.leaving.signal };
    for await (const item of this.client.followSession(this.session.id, options)) {
      const isOwn = 'revision' in item && item.stream.endsWith(this.session.id);
      if (isOwn && item.type === 'run.queued') this.activeRunId = item.data.runId;
      if (isOwn) this.revision = item.revision;
      this.narrator.tell(item, isOwn);
      this.track(item);
      this.changed.notify();
    }
  }

  private track(event: SessionItem): void {
    const { type, data } = event;
    if (type === 'run.suspended' && data.kind === 'HAND_OFF') this.wait = data;
    if (type === 'run.resumed' || (type === 'tool.settled' && data.callId === this.wait?.callId))
      this.wait = undefined;
    if (type === 'run.completed' || type === 'run.failed' || type === 'run.cancelled') {
      this.endedRuns.add(data.runId);
      if (this.activeRunId === data.runId) this.activeRunId = undefined;
    } else if (type === 'approval.requested' && !this.me.scopes.includes('approval.resolve')) {
      this.screen.print('  waiting for approval from another device');
    } else if (type === 'approval.requested' || type === 'question.asked') {
      this.asks.push(event);
    } else if (type === 'approval.resolved' || type === 'tool.settled') {
      this.asks = this.asks.filter((ask) => ask.data.callId !== data.callId);
    }
  }

  private async converse(): Promise<void> {
    while (!this.leaving.signal.aborted) {
      const seen = this.changed.count;
      const { interactive } = this.screen;
      if (this.wantsInput) await this.prompt();
      else this.screen.hidePrompt();

      const line = this.wantsInput || interactive ? this.lines.shift() : undefined;
      if (line?.trim() === '/quit') return;
      if (line === undefined) {
        if (this.inputEnded && (this.wantsInput || interactive)) return;
        await this.changed.wait(seen, 60_000, this.leaving.signal);
        continue;
      }
      if (!interactive) this.screen.echo(line);
      await this.act(line).catch((error: unknown) => {
        if (isUnauthorized(error)) throw error;
        this.screen.print(messageOf(error));
        if (!interactive) process.exitCode = 1;
      });
    }
  }

  private async prompt(): Promise<void> {
    const [ask] = this.asks;
    const call = ask?.type === 'approval.requested' ? ask.data : undefined;
    if (ask !== this.shown) {
      const details = call && (await describeForgetting(this.client, call));
      // Another device may have answered meanwhile, and a line must only answer what was shown.
      if (ask !== this.asks[0]) return this.prompt();
      this.shown = ask;
      this.screen.discardTyping();
      if (this.screen.interactive) this.lines = this.lines.filter(isControl);
      if (call) {
        const request = `Approval needed: ${call.tool} ${JSON.stringify(call.arguments, null, 2)}`;
        this.screen.print(lines(request, details));
      }
    }
    this.screen.prompt(call ? 'Approve? [y/n] ' : ask ? 'answer> ' : '> ');
  }

  private async act(line: string): Promise<void> {
    const [ask] = this.asks;
    const command = line.trim();
    if (command === '/cancel') {
      if (this.activeRunId) await this.client.cancelRun(this.activeRunId);
      this.asks = [];
    } else if (command === '/skip') {
      if (this.wait) await this.client.stopWaiting(this.wait.runId, this.wait.callId);
      else this.screen.print('Nothing is waiting for a device.');
    } else if (ask) {
      await this.answer(ask, line);
    } else if (command === '/refresh') {
      this.screen.print(toolsLine(await this.client.refreshTools(this.session.id)));
    } else if (/^\/attach(\s|$)/.test(command)) {
      await this.attach(command.slice('/attach'.length).trim());
    } else if (command !== '') {
      await this.pointOutUnseenDevices();
      this.narrator.typed = line;
      const attachments = this.attachments.length > 0 ? this.attachments : undefined;
      const { runId } = await this.client.submitMessage(this.session.id, line, { attachments });
      this.attachments = [];
      if (!this.endedRuns.has(runId)) this.activeRunId = runId;
    }
  }

  private async attach(file: string): Promise<void> {
    if (file === '') throw new Error('Write /attach and the path of a file.');
    if (this.attachments.length === MAX_ATTACHMENTS)
      throw new Error(`A message takes at most ${MAX_ATTACHMENTS} files.`);
    const { id, name } = await uploadNamedFile(this.client, file, { sessionId: this.session.id });
    this.attachments.push(id);
    this.screen.print(`${name} goes with your next message, as the artifact ${id}.`);
  }

  private async pointOutUnseenDevices(): Promise<void> {
    const { unseenDevices } = await this.client.getSession(this.session.id);
    const slugs = unseenDevices.map(({ slug }) => slug).join(', ');
    if (slugs && slugs !== this.unseenSlugs)
      this.screen.print(`This session does not see all tools of ${slugs} yet. /refresh adds them.`);
    this.unseenSlugs = slugs;
  }

  private async answer(ask: Ask, line: string): Promise<void> {
    if (ask.type === 'question.asked') {
      this.narrator.typed = line;
      await this.client.answerQuestion(ask.data.runId, ask.data.questionId, line);
    } else {
      const [, yes, no, reason] = /^\s*(?:(y|yes)|(n|no)(?:[\s,:]+(.+))?)\s*$/i.exec(line) ?? [];
      if (!yes && !no)
        throw new Error('Answer y to approve, or n to deny; a reason may follow the n.');
      await this.client.resolveApproval(ask.data.approvalId, yes ? 'approve' : 'deny', reason);
    }
    this.asks = this.asks.filter((other) => other !== ask);
  }
}

function isControl(line: string): boolean {
  return ['/cancel', '/skip', '/quit'].includes(line.trim());
}
