const session = '7d1c09e4b2a85f3360c4e91a';
const run = `${session}_1_5be07c`;

/**
 * A path's parameter gets the id that stands under the word before it. The test of the examples
 * puts the id of a real thing in the place of each of these.
 */
export const IDS = {
  agents: 'default',
  approvals: `apr_${run}_1_c41f9d`,
  artifacts: 'a93f6c20d7e1485b0c2d77e4',
  calls: `call_${run}_1_0e6a41d97c53b2f8`,
  claims: `run_${run}-2-15`,
  devices: '3e8b51f7a0c6492d8f1e04b6',
  files: 'f15d80b3c7294ae6d03b9c58',
  keys: 'b60e2d9714fa38c5e7a1d042',
  memories: '58c3a7e19f0b42d6c8e5b317',
  origins: '3e8b51f7a0c6492d8f1e04b6',
  pairings: '0fa47c3e6b9d218e5c70a9d3',
  principals: 'c2947e0b5d3a16f8e4b09c75',
  runs: `run_${run}`,
  schedules: '91e6b4d08a2f73c5b1d6e820',
  sessions: session,
  streams: `session-${session}`,
  threads: 'chat-42',
  trails: '6b02d8f5e3c1a9470d8e2f6c',
  askingRun: 'run_e57a20c8f4b1936d0a7e3c85_1_71d4af',
  question: 'qst_e57a20c8f4b1936d0a7e3c85_1_71d4af_1_b83c07e5a1d9624f',
  runWithFile: 'run_2c6f93a1e8d0574b9f3a6e10_1_e08b35',
  surface: 'd84e1a6c30f9b527a4c8e163',
  enrollmentCode: '7KQ2-M9XD-4TRB',
};

export const AT = '2030-01-31T09:00:00.000Z';
export const TEN_MINUTES_LATER = '2030-01-31T09:10:00.000Z';
export const A_DAY_LATER = '2030-02-01T09:00:00.000Z';

export const REQUEST_ID = '6f2d8c14-3b7a-4e59-8d06-c91a5e7f3b20';
export const BY_KEY = { kind: 'key', id: IDS.keys };

/** This stands for any SHA-256. */
export const DIGEST = '4c1e9a70d3b6f825'.repeat(4);
