import { randomUUID } from 'node:crypto';
import { Refusal } from '#libs/contracts';
import { isTemporary } from '#libs/eventing';
import { Grants } from '#libs/identity';
import { backoff, pause } from '#libs/platform/concurrency';

const TIMEOUT_MS = 1500;

/**
 * Does what a client and a gateway's guard and controller do between them: it authenticates the
 * token on some gateway, and executes the command that `commandFor` makes for the caller, if any.
 * It repeats the request until it has an answer, which is `{ result }` or `{ refusal }`.
 */
export async function request(world, cluster, token, commandFor?) {
  const serve = async (node) => {
    const grant = await node.get(Grants).authenticate(token);
    return commandFor && node.execute(commandFor({ ...grant, requestId: randomUUID() }));
  };
  for (let attempt = 0; ; attempt += 1) {
    const answer = await ask(world, cluster.anyGateway(), serve);
    if (answer) return answer;
    await pause(backoff(attempt, 20, 500));
  }
}

/** Resolves with nothing if there is no answer. A frozen node may yet serve the request later. */
export function ask(world, node, serve) {
  if (!node.isServing) return undefined;
  const { outside, random } = world;
  return new Promise((resolve) => {
    outside.after(TIMEOUT_MS, resolve);
    node.process.after(random.latency(), async () => {
      node.requests += 1;
      const answer = await serve(node).then(
        (result) => ({ result }),
        (error) => answerTo(world, error),
      );
      node.requests -= 1;
      outside.after(random.latency(), () => resolve(answer));
    });
  });
}

function answerTo(world, error) {
  if (error instanceof Refusal && !isTemporary(error)) return { refusal: error.code };
  world.report('a request failed', error);
  return undefined;
}

/** Returns the result of an answer that the scenario cannot go on without. */
export function resultOf({ result, refusal }) {
  if (refusal) throw new Error(`A request was refused with ${refusal}.`);
  return result;
}
