import { CHANNELS } from '#libs/adapters/channels';
import { atMost, abortScope, untilAborted } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import { Environment, Settings, redactorFor } from '#libs/settings';
import { Teardown } from '../server/teardown';
import { failed, skipped, type Check, type CheckContext, type Facts, type Finding } from './check';
import { CHECKS } from './checks';
import { settingsCheck } from './settings';

/** After its signal aborts, a check has this long to report and to release its resources. */
const GRACE_MS = 3000;

export type Result = { readonly check: string } & Finding;

export interface Examination {
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
  readonly report: (result: Result) => void;
}

/** Runs every check, whatever became of those before it, and reports each finding as it is made. */
export async function examine({ timeoutMs, signal, report }: Examination): Promise<void> {
  const redact = redactorOfEnvironment();
  const reporterFor =
    ({ name }: Check) =>
    (finding: Finding): void => {
      // A check that the user interrupted has not failed.
      if (!signal.aborted) report({ check: name, ...finding, detail: redact(finding.detail) });
    };

  let settings: Settings;
  try {
    settings = new Settings(new Environment(), CHANNELS);
  } catch (error) {
    const unknown = skipped('The settings must be valid first.');
    for (const check of CHECKS)
      reporterFor(check)(check === settingsCheck ? failed(messageOf(error), check.cure) : unknown);
    return;
  }

  const facts: Facts = {};
  for (const check of CHECKS) {
    const scope = abortScope(signal);
    const timer = setTimeout(scope.end, timeoutMs);
    await runCheck(check, { settings, facts, signal: scope.signal }, reporterFor(check));
    clearTimeout(timer);
    scope.end();
    signal.throwIfAborted();
  }
}

async function runCheck(
  check: Check,
  context: Omit<CheckContext, 'teardown'>,
  report: (finding: Finding) => void,
): Promise<void> {
  const fail = (error: unknown): void => {
    report(failed(messageOf(error), check.cure));
  };
  const teardown = new Teardown(fail);
  let isAbandoned = false;
  const follow = async (): Promise<void> => {
    for await (const finding of check.run({ ...context, teardown })) {
      if (isAbandoned) return;
      report(finding);
    }
  };
  const running = follow().catch((error: unknown) => {
    if (!isAbandoned) fail(error);
  });

  await Promise.race([running, untilAborted(context.signal)]);
  isAbandoned = !(await atMost(GRACE_MS, running));
  if (isAbandoned) {
    report(failed('The check did not end in time.', `${check.cure} Or raise --timeout.`));
    // The abandoned check may still open something, which must be closed too.
    void running.then(() => teardown.run());
  }
  // A connection that is stuck may not close either.
  await (isAbandoned ? atMost(GRACE_MS, teardown.run()) : teardown.run());
}

/** Services quote credentials back, so any text may hold the value of a variable with a secret. */
function redactorOfEnvironment(): (text: string) => string {
  // The first is only a path. No message quotes the URLs, whose passwords may be common words such
  // as "postgres".
  const exempt = ['THROUGHLINE_TLS_KEY', 'DATABASE_URL', 'EVENTSTORE_URL'];
  const variables = Object.entries(process.env).filter(([name]) => !exempt.includes(name));
  const env = Object.fromEntries(variables.map(([name, value = '']) => [name, value]));
  return redactorFor({ env, headers: {}, args: [] });
}
