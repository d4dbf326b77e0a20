import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cleanUp } from '../support/cleanup';
import { freePort } from '../support/ports';
import { scratchFolder } from '../support/scratch';
import { Server } from '../support/server';
import { Traffic, keepWatching } from '../support/traffic';
import { range, until } from '../support/until';

const PROGRAM = process.env.EVENTSTORE_TEST_PROGRAM;

function launch(member, members) {
  const others = members.filter((other) => other !== member);
  member.process = spawn(
    PROGRAM,
    [
      ...['--insecure=true', '--discover-via-dns=false', '--cluster-size=3'],
      `--gossip-seed=${others.map(({ port }) => `127.0.0.1:${port}`).join()}`,
      ...['--node-ip=127.0.0.1', `--node-port=${member.port}`],
      ...['--replication-ip=127.0.0.1', `--replication-port=${member.replicationPort}`],
      ...[`--db=${member.folder}/db`, `--log=${member.folder}/log`],
    ],
    { env: { HOME: member.folder, EVENTSTORE_TELEMETRY_OPTOUT: 'true' }, stdio: 'ignore' },
  );
  member.exited = once(member.process, 'exit');
}

const kill = ({ process, exited }) => (process.kill('SIGKILL'), exited);

/** Waits until the cluster is whole, and returns its leader. */
function leaderOf(members) {
  const stateOf = ({ port }) =>
    fetch(`http://127.0.0.1:${port}/info`)
      .then((it) => it.json())
      .then(
        ({ state }) => state,
        () => 'down',
      );
  return until(async () => {
    const states = await Promise.all(members.map(stateOf));
    return (
      states.toSorted().join() === 'follower,follower,leader' && members[states.indexOf('leader')]
    );
  });
}

(PROGRAM ? it : it.skip)(
  'loses and repeats nothing when the leader of three EventStoreDB servers is killed or frozen under load',
  async () => {
    const members = await Promise.all(
      range(3).map(async () => ({
        port: await freePort(),
        replicationPort: await freePort(),
        folder: scratchFolder(),
      })),
    );
    for (const member of members) launch(member, members);
    cleanUp.add(() => Promise.all(members.map(kill)));
    await leaderOf(members);
    const EVENTSTORE_URL = `esdb://${members.map(({ port }) => `127.0.0.1:${port}`).join()}?tls=false`;
    const server = await Server.start({ env: { EVENTSTORE_URL } });
    const traffic = await Traffic.start([server], server.root.token, { clients: 8 });
    const seesExactly = keepWatching(server, server.root.token, traffic.sessions[0]);

    for (let round = 0; round < 2; round += 1) {
      const leader = await leaderOf(members);
      await traffic.flows();
      await kill(leader);
      await traffic.flows();
      launch(leader, members);
    }
    const frozen = await leaderOf(members);
    frozen.process.kill('SIGSTOP');
    await traffic.flows();
    frozen.process.kill('SIGCONT');
    await traffic.flows();
    await seesExactly(await traffic.check());
  },
  400_000,
);
