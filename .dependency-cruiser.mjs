/** A library imports only from the levels before its own. */
const LEVELS = [
  ['platform'],
  ['contracts'],
  ['client', 'engine', 'eventing'],
  ['projection-kit', 'settings'],
  ['adapters', 'identity'],
  ['device', 'sessions'],
  ['features'],
];

/** The libraries that hold command and query handlers. */
const WITH_NEST = '^libs/(features|identity|sessions)/';

/** The parts of the client's dependencies that it loads in a browser. */
const PORTABLE = '^libs/(client|contracts/vocabulary|platform/concurrency)/';

const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

const levelRules = LEVELS.flatMap((level, n) =>
  level.map((library) =>
    forbid(
      `${library}-keeps-its-level`,
      'A library imports only from lower levels.',
      { path: `^libs/${library}/` },
      { path: '^libs/', pathNot: `^libs/(${[library, ...LEVELS.slice(0, n).flat()].join('|')})/` },
    ),
  ),
);

export default {
  forbidden: [
    forbid('no-cycles', 'Imports point one way.', {}, { circular: true }),
    forbid(
      'resolvable',
      'An import that is not resolved is not checked.',
      {},
      { couldNotResolve: true },
    ),
    ...levelRules,
    forbid(
      'adapters-stand-alone',
      'An adapter knows one outside thing, and no other adapter.',
      { path: '^libs/adapters/([^/]+)/' },
      { path: '^libs/adapters/', pathNot: '^libs/adapters/$1/' },
    ),
    forbid(
      'features-meet-through-ports',
      'No feature imports another. What one offers to the others is declared in libs/features/ports.',
      { path: '^libs/features/([^/]+)/' },
      { path: '^libs/features/', pathNot: '^libs/features/($1|ports)/' },
    ),
    forbid(
      'nest-is-for-handlers',
      'The other libraries are plain TypeScript.',
      { path: '^libs/', pathNot: WITH_NEST },
      { path: 'node_modules/@nestjs/' },
    ),
    forbid(
      'libraries-use-ports',
      'A library that needs a read model declares a port for it.',
      { path: '^libs/' },
      { path: '^(apps|projections)/' },
    ),
    forbid(
      'projections-know-no-app',
      'Apps come last.',
      { path: '^projections/' },
      { path: '^apps/' },
    ),
    forbid(
      'nodes-meet-in-the-log',
      'Only the command line composes apps.',
      { path: '^apps/(gateway|worker)/' },
      { path: '^apps/', pathNot: '^apps/$1/' },
    ),
    forbid(
      'the-console-is-a-client',
      'The console has the public API and `throughline/client`, like any other client.',
      { path: '^apps/console/' },
      { path: '^(apps|libs|projections)/', pathNot: '^apps/console/' },
    ),
    ...[
      'apps/[^/]+',
      'libs/(?:adapters|features)/[^/]+',
      'libs/(?!adapters|features)[^/]+',
      'projections',
    ].map((unit) =>
      forbid(
        'through-the-index',
        "Others import only a library's index.",
        { path: `^(${unit})/` },
        { path: '^(apps|libs|projections)/', pathNot: ['^$1/', '/index\\.ts$'] },
      ),
    ),
    forbid(
      'devices-stay-light',
      'What runs on a device needs neither Nest nor PostgreSQL.',
      { path: '^libs/(client|device|engine)/' },
      { path: 'node_modules/(@nestjs|pg|@types/pg)/', reachable: true },
    ),
    forbid(
      'the-kit-stays-light',
      "A user's unit test loads `throughline/projections`, and needs neither Nest nor PostgreSQL.",
      { path: '^libs/projection-kit/' },
      { path: 'node_modules/(@nestjs|pg|@types/pg)/', reachable: true },
    ),
    forbid(
      'the-client-runs-in-browsers',
      'The client takes only types from what needs Node.',
      { path: PORTABLE },
      {
        pathNot: [PORTABLE, 'node_modules/(cronstrue|eventsource-parser)/'],
        dependencyTypesNot: ['type-only'],
      },
    ),
    forbid(
      'one-function-authorizes',
      'Only `authorize` consults the gate, in the core and on an offline device alike.',
      { pathNot: ['^libs/engine/gate/', '^libs/engine/tools/authorize\\.ts$'] },
      { path: '^libs/engine/gate/' },
    ),
  ],
  options: {
    doNotFollow: { path: '^(node_modules|dist)/' },
    exclude: { path: '\\.spec\\.ts$' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['throughline-source', 'require', 'import', 'node', 'default'],
    },
  },
};
