import path from 'node:path';
import { Piscina } from 'piscina';
import type { JsonObject } from '#libs/platform/json';
import type { ArgumentsCheck } from './checks';

type Problem = string | undefined;

/** Runs the checks in threads of their own, so that no device's schema can hold up a server. */
export class SchemaChecker {
  /** The threads start when they are first needed, and do not keep an idle process alive. */
  private static threads: Piscina | undefined;

  schemaProblem(schema: JsonObject): Promise<Problem> {
    return this.run('schemaProblem', schema);
  }

  async argumentsProblems(checks: readonly ArgumentsCheck[]): Promise<Problem[]> {
    return checks.length === 0 ? [] : this.run('argumentsProblems', checks);
  }

  private run<Result>(name: string, input: unknown): Promise<Result> {
    SchemaChecker.threads ??= new Piscina({
      filename: path.join(__dirname, 'checks.js'),
      name,
      minThreads: 1,
      maxThreads: 2,
      idleTimeout: 60_000,
      recordTiming: false,
    });
    return SchemaChecker.threads.run(input, { name }) as Promise<Result>;
  }
}
