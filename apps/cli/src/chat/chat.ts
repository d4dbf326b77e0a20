import type { Client, Schemas, SessionItem } from '#libs/client';
import { Wakeup, abortScope } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import { isUnauthorized } from '../connection';
import { describeForgetting } from '../forgetting';
import { lines } from '../output';
import { runCommand, type ChatControls } from './commands';
import { Narrator } from './narrator';
import { Screen } from './screen';

type Ask = Extract<SessionItem, { type: 'approval.requested' | 'question.asked' }>;

interface Line {
  readonly text: string;
  /** This ask was on the screen when the line was typed. No other can be answered by it. */
  readonly ask: Ask | undefined;
}

/**
 * Connects a terminal to a session. Everything that is shown or asked comes from the session's
 * stream, so the actions of other devices appear here too. Piped input is read one line at a time,
 * whenever input is due.
 */
export class Chat implements ChatControls {
  private readonly screen = new Screen();
  private readonly narrator = new Narrator(this.screen);
  private readonly changed = new Wakeup();
  private readonly leaving = new AbortController();
  private following = abortScope(this.leaving.signal);
  private readonly lines: Line[] = [];
  private inputEnded = false;
  private revision = -1;
  private activeRunId: string | undefined;
  private readonly endedRuns = new Set<string>();
  private asks: Ask[] = [];
  /** This call waits for a sleeping device. */
  private wait: { runId: string; callId: string } | undefined;
  private shown: Ask | undefined;
  private unseenSlugs = '';
  readonly attachments: string[] = [];

  constructor(
    readonly client: Client,
    private readonly me: Schemas['Me'],
    public session: Schemas['Session'],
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

  print(text: string): void {
    this.screen.print(text);
  }

  moveTo(fork: Schemas['Session'], runId: string): void {
    [this.session, this.revision, this.activeRunId] = [fork, fork.revision, runId];
    this.following.end();
  }

  private get wantsInput(): boolean {
    return this.revision >= this.session.revision && (!this.activeRunId || this.asks.length > 0);
  }

  private receive(text: string): void {
    this.lines.push({ text, ask: this.wantsInput ? this.shown : undefined });
    this.changed.notify();
  }

  private async follow(): Promise<void> {
    let followed;
    do {
      followed = this.session;
      this.following = abortScope(this.leaving.signal);
      const after = this.revision < 0 ? undefined : this.revision;
      const options = { children: true, after, signal: this.following.signal };
      for await (const item of this.client.followSession(followed.id, options)) {
        if (followed !== this.session) break;
        const isOwn = 'revision' in item && item.stream.endsWith(followed.id);
        if (isOwn && item.type === 'run.queued') this.activeRunId = item.data.runId;
        if (isOwn) this.revision = item.revision;
        this.narrator.tell(item, isOwn);
        this.track(item);
        this.changed.notify();
      }
    } while (followed !== this.session);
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
      if (line?.text.trim() === '/quit') return;
      if (line === undefined) {
        if (this.inputEnded && (this.wantsInput || interactive)) return;
        await this.changed.wait(seen, 60_000, this.leaving.signal);
        continue;
      }
      if (!interactive) this.screen.echo(line.text);
      await this.act(interactive ? line : { text: line.text, ask: this.shown }).catch(
        (error: unknown) => {
          if (isUnauthorized(error)) throw error;
          this.screen.print(messageOf(error));
          if (!interactive) process.exitCode = 1;
        },
      );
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
      if (call) {
        const request = `Approval needed: ${call.tool} ${JSON.stringify(call.arguments, null, 2)}`;
        this.screen.print(lines(request, details));
      }
    }
    this.screen.prompt(call ? 'Approve? [y/n] ' : ask ? 'answer> ' : '> ');
  }

  private async act({ text, ask }: Line): Promise<void> {
    const command = text.trim();
    if (command === '/cancel') {
      if (this.activeRunId) await this.client.cancelRun(this.activeRunId);
      this.asks = [];
    } else if (command === '/skip') {
      if (this.wait) await this.client.stopWaiting(this.wait.runId, this.wait.callId);
      else this.screen.print('Nothing is waiting for a device.');
    } else if (!(await runCommand(this, text))) {
      if (ask) await this.answer(ask, text);
      else if (command !== '') await this.send(text);
    }
  }

  private async send(text: string): Promise<void> {
    if (!this.activeRunId) await this.pointOutUnseenDevices();
    this.narrator.typed.push(text);
    const attachments = this.attachments.length > 0 ? this.attachments : undefined;
    const options = { attachments, whenBusy: 'steer' } as const;
    const { runId } = await this.client.submitMessage(this.session.id, text, options);
    this.attachments.length = 0;
    if (!this.endedRuns.has(runId)) this.activeRunId = runId;
  }

  private async pointOutUnseenDevices(): Promise<void> {
    const { unseenDevices } = await this.client.getSession(this.session.id);
    const slugs = unseenDevices.map(({ slug }) => slug).join(', ');
    if (slugs && slugs !== this.unseenSlugs)
      this.screen.print(`This session does not see all tools of ${slugs} yet. /refresh adds them.`);
    this.unseenSlugs = slugs;
  }

  private async answer(ask: Ask, line: string): Promise<void> {
    // Only a message can bring files, and it answers the question of the run that it steers.
    const hasFiles = this.attachments.length > 0 && ask.data.runId === this.activeRunId;
    if (ask.type === 'question.asked' && hasFiles) {
      await this.send(line);
    } else if (ask.type === 'question.asked') {
      this.narrator.typed.push(line);
      await this.client.answerQuestion(ask.data.runId, ask.data.questionId, line);
    } else {
      const [, yes, no, reason] =
        /^\s*(?:(y|yes)(?=\s*$|:)|(n|no))(?:[\s,:]+(.+?))?\s*$/i.exec(line) ?? [];
      if (!yes && !no)
        throw new Error('Answer y to approve, or n to deny. For a reason, write "y: …" or "n: …".');
      await this.client.resolveApproval(ask.data.approvalId, yes ? 'approve' : 'deny', reason);
    }
    this.asks = this.asks.filter((other) => other !== ask);
  }
}
