import { Injectable } from '@nestjs/common';
import { ApprovalRenderer } from './approval-renderer';
import { NoticeRenderer } from './notice-renderer';
import {
  ownText,
  plainText,
  type RenderContext,
  type RenderedReply,
  type ReplyText,
} from './reply-parts';
import { RunRenderer } from './run-renderer';
import { SessionBrowser } from './session-browser';

/** Renders a reply from the current log, so that nothing is sent that has since been settled or erased. */
@Injectable()
export class ReplyRenderer {
  constructor(
    private readonly runs: RunRenderer,
    private readonly approvals: ApprovalRenderer,
    private readonly notices: NoticeRenderer,
    private readonly browser: SessionBrowser,
  ) {}

  async render(context: RenderContext): Promise<RenderedReply> {
    const { content, isPrivate } = context.reply;
    const whole = (...texts: ReplyText[]): RenderedReply => ({ texts, isComplete: true });
    switch (content.kind) {
      case 'words':
        return whole(ownText('words', content.text));
      case 'sessions':
        return whole(plainText('sessions', await this.browser.render(content)));
      case 'approval':
        return whole(...(await this.approvals.render(context, content.approvalId)));
      case 'run':
        return this.runs.render(context, content);
      default: {
        const words = await this.notices.render(content, context.grant, isPrivate);
        return words ? whole(plainText('notice', words)) : whole();
      }
    }
  }
}
