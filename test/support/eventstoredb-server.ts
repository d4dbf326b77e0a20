import { GenericContainer, Wait, getContainerRuntimeClient } from 'testcontainers';

/** A real server from EVENTSTORE_TEST_URL or from Docker, if either is there. Says which it is. */
export async function findEventStoreDb() {
  const say = (what) => console.error(`EventStoreDB: ${what}`);
  if (!process.env.EVENTSTORE_TEST_PROGRAM)
    say('the cluster test is skipped, as EVENTSTORE_TEST_PROGRAM is not set.');
  if (process.env.EVENTSTORE_TEST_URL) {
    say('the real server of EVENTSTORE_TEST_URL.');
    return undefined;
  }
  if (!(await getContainerRuntimeClient().catch(() => undefined))) {
    say(
      'no real server (neither EVENTSTORE_TEST_URL nor Docker). Its tests run against a STAND-IN.',
    );
    return undefined;
  }
  say('a real server in a container.');
  const container = await new GenericContainer('eventstore/eventstore:24.10')
    .withEnvironment({ EVENTSTORE_INSECURE: 'true', EVENTSTORE_TELEMETRY_OPTOUT: 'true' })
    .withExposedPorts(2113)
    .withWaitStrategy(
      Wait.forHttp('/info', 2113).forResponsePredicate((body) => body.includes('"leader"')),
    )
    .start();
  process.env.EVENTSTORE_TEST_URL = `esdb://${container.getHost()}:${container.getMappedPort(2113)}?tls=false`;
  return container;
}
