import path from 'node:path';
import { Piscina } from 'piscina';
import type { JsonObject } from '#libs/platform/json';
import * as checking from './checks';

type Tasks = Pick<typeof checking, 'schemaProblem' | 'argumentsProblems'>;
type Problem = string | undefined;

/** Runs any check that might be slow in a thread, so that no device's schema can hold up a server. */
export class SchemaChecker {
  /** The threads start when they are first needed, and do not keep an idle process alive. */
  private static threads: Piscina | undefined;

  schemaProblem(schema: JsonObject): Promise<Problem> {
    return this.run('schemaProblem', schema);
  }

  async argumentsProblems(checks: readonly checking.ArgumentsCheck[]): Promise<Problem[]> {
    if (checking.areQuick(checks)) return checking.argumentsProblems(checks);
    return this.run('argumentsProblems', checks);
  }

  private run<Name extends keyof Tasks>(
    name: Name,
    input: Parameters<Tasks[Name]>[0],
  ): Promise<ReturnType<Tasks[Name]>> {
    SchemaChecker.threads ??= new Piscina({
      filename: path.join(__dirname, 'checks.js'),
      name,
      minThreads: 1,
      maxThreads: 2,
      idleTimeout: 60_000,
      recordTiming: false,
    });
    return SchemaChecker.threads.run(input, { name }) as Promise<ReturnType<Tasks[Name]>>;
  }
}
