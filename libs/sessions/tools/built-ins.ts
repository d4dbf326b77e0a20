import { Injectable } from '@nestjs/common';
import {
  Refusal,
  type ArgumentSchemas,
  type ArgumentsOf,
  type CallResult,
  type Suspension,
} from '#libs/contracts';
import { toolError, unavailable, type ToolDeclaration } from '#libs/engine';
import { isTemporary } from '#libs/eventing';
import type { Invocation, Performer } from './performer';

/** Performs the tools of the core itself. Each feature adds its own as the node starts. */
@Injectable()
export class BuiltIns implements Performer {
  private readonly performers = new Map<string, Performer<object>>();

  add<Schemas extends ArgumentSchemas>(
    { name }: ToolDeclaration<Schemas>,
    perform: Performer<ArgumentsOf<Schemas>>['perform'],
  ): void {
    this.performers.set(name, { perform });
  }

  /** A refusal, which a route would answer with an error status, becomes the call's result. */
  async perform(invocation: Invocation): Promise<CallResult | Suspension> {
    const performer = this.performers.get(invocation.tool.name);
    if (!performer) return unavailable('tool.not_registered', 'This node lacks the tool.');
    try {
      return await performer.perform(invocation);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The outage may have followed the effect, so the next claim of the run must find out.
      if (isTemporary(error) && invocation.tool.effect !== 'read') throw error;
      return toolError(error.message);
    }
  }
}
