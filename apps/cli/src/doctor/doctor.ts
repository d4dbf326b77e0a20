import { CHANNELS } from '#libs/adapters/channels';
import { atMost, abortScope, untilAborted } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import { Environment, Settings, redactorFor, type Redact } from '#libs/settings';
import type { JsonOption, Output } from '../output';
import { checkRulesOf } from '../policy-rules';
import { Teardown } from '../server/teardown';
import { exitWithin, interruption } from '../signals';
import { counted, oneLine, say } from '../terminal';
import { failed, skipped, type Check, type CheckContext, type Facts, type Finding } from './check';
import { CHECKS, settingsCheck } from './checks';

/** After its signal aborts, a check has this long to report and to release its resources. */
const GRACE_MS = 3000;
const LONGEST_TIMEOUT_SECONDS = 86_400;
const STATUS_WIDTH = 9;

type Result = { readonly check: string } & Finding;
type Report = (check: Check, finding: Finding) => void;

export async function doctor({ timeout, json }: JsonOption & { timeout: number }): Promise<Output> {
  const { signal } = interruption();
  const redact = environmentRedactor();
  const results: Result[] = [];
  const report: Report = ({ name }, finding) => {
    // A check that the user interrupted has not failed.
    if (signal.aborted) return;
    const result = { check: name, ...finding, detail: redact(finding.detail) };
    results.push(result);
    if (!json) say(describe(result));
  };
  await runChecks(Math.min(timeout, LONGEST_TIMEOUT_SECONDS) * 1000, signal, report).finally(() => {
    // A connection to a store that has frozen would keep the process alive.
    exitWithin(5000);
  });
  const failures = results.filter(({ status }) => status === 'failed').length;
  const summary = failures === 0 ? 'No check' : counted(failures, 'check');
  const ok = failures === 0;
  return { json: { ok, results }, text: `\n${summary} failed.`, exitCode: ok ? 0 : 1 };
}

/** Runs every check, whatever became of those before it. */
async function runChecks(timeoutMs: number, signal: AbortSignal, report: Report): Promise<void> {
  let settings: Settings;
  try {
    settings = new Settings(new Environment(), CHANNELS);
    await checkRulesOf(settings);
  } catch (error) {
    report(settingsCheck, failed(messageOf(error), settingsCheck.cure));
    for (const check of CHECKS.slice(1))
      report(check, skipped('The settings must be valid first.'));
    return;
  }

  const facts: Facts = {};
  for (const check of CHECKS) {
    const scope = abortScope(signal, timeoutMs);
    await runCheck(check, { settings, facts, signal: scope.signal }, report).finally(scope.end);
    signal.throwIfAborted();
  }
}

async function runCheck(
  check: Check,
  context: Omit<CheckContext, 'teardown'>,
  report: Report,
): Promise<void> {
  const fail = (error: unknown): void => {
    report(check, failed(messageOf(error), check.cure));
  };
  const teardown = new Teardown(fail);
  let isAbandoned = false;
  const follow = async (): Promise<void> => {
    for await (const finding of check.run({ ...context, teardown })) {
      if (isAbandoned) return;
      report(check, finding);
    }
  };
  const running = follow().catch((error: unknown) => {
    if (!isAbandoned) fail(error);
  });

  await Promise.race([running, untilAborted(context.signal)]);
  isAbandoned = !(await atMost(GRACE_MS, running));
  if (!isAbandoned) return teardown.run();

  report(check, failed('The check did not end in time.', `${check.cure} Or raise --timeout.`));
  // The abandoned check may still open something, which must be closed too.
  void running.then(() => teardown.run());
  // A connection that is stuck may not close either.
  await atMost(GRACE_MS, teardown.run());
}

/** Each text is kept to one line, so that what a service said cannot pass for a finding. */
function describe(result: Result): string {
  const { status, check, subject, detail } = result;
  const label = (status === 'failed' ? 'FAILED' : status).padEnd(STATUS_WIDTH);
  const line = label + oneLine(`${check}${subject ? ` (${subject})` : ''}: ${detail}`);
  return 'cure' in result ? `${line}\n${' '.repeat(STATUS_WIDTH)}${oneLine(result.cure)}` : line;
}

/** Services quote credentials back, so any text may hold the value of a variable with a secret. */
function environmentRedactor(): Redact {
  // The TLS key is only a path. No message quotes the URLs of the stores, whose passwords may be
  // common words such as "postgres".
  const exempt = ['THROUGHLINE_TLS_KEY', 'DATABASE_URL', 'EVENTSTORE_URL'];
  const variables = Object.entries(process.env).filter(([name]) => !exempt.includes(name));
  const env = Object.fromEntries(variables.map(([name, value = '']) => [name, value]));
  return redactorFor({ env });
}
