import { Command as BaseCommand, Option, type CommandOptions } from 'commander';
import type { Client } from '#libs/client';
import { connect } from '../connection';
import type { JsonOption, Output } from '../output';
import { remark, say } from '../terminal';
import { count } from './options';

/** Adds what our commands share. An action gets the arguments, the options and the command. */
export class Command extends BaseCommand {
  override createCommand(name?: string): Command {
    return new Command(name);
  }

  subcommand(usage: string, description: string, options?: CommandOptions): Command {
    return this.command(usage, options).description(description);
  }

  choice(flags: string, description: string, choices: readonly string[], usual?: string): this {
    return this.addOption(new Option(flags, description).choices(choices).default(usual));
  }

  limited(usual?: number): this {
    return this.option('--limit <n>', 'list at most this many', count, usual);
  }

  /** Refuses the option that was added last together with any of these. */
  conflictsWith(...names: string[]): this {
    this.options.at(-1)?.conflicts(names);
    return this;
  }

  /** Adds --json, and prints what the action returns. */
  prints<Args extends unknown[]>(action: (...args: Args) => Promise<Output>): this {
    return this.option('--json', 'print JSON, for scripts').action(async (...args) => {
      const { json, text, warning, exitCode } = await action(...(args as Args));
      // The escapes that `say` adds do not change the value of JSON.
      say(this.opts<JsonOption>().json ? JSON.stringify(json, null, 2) : text);
      if (warning) remark(warning);
      process.exitCode = exitCode;
    });
  }

  /** Works like `prints`, and gives the action a client of the server first. */
  requests<Args extends unknown[]>(
    action: (client: Client, ...args: Args) => Promise<Output>,
  ): this {
    return this.prints(async (...args: Args) => action(await connect(), ...args));
  }
}

type Action = (...args: never[]) => Promise<unknown>;

/**
 * Returns a function whose module loads only when it is called. Every invocation loads the
 * declarations of all commands, so an action that needs more than the client goes through here.
 */
export function lazy<Name extends string, Module extends Record<Name, Action>>(
  load: () => Promise<Module>,
  name: Name,
): Module[Name] {
  const action: Action = async (...args) => (await load())[name](...args);
  return action as Module[Name];
}
