import { redacted, redactorFor } from './secrets';

it('takes credentials out of keys, values and quoted JSON, and leaves the rest', () => {
  const env = { DB_PASSWORD: 'pa"ss\\word99', DB: 'postgres://u:hunter2@h/d', ROOT: '/srv/notes' };
  const redact = redactorFor({
    env,
    headers: { Authorization: 'Bearer the-token' },
    args: ['--api-key', 'the-api-key'],
  });
  expect(redacted({ 'the-token': [JSON.stringify(env), 'the-api-key', 7] }, redact)).toEqual({
    '[secret]': [
      '{"DB_PASSWORD":"[secret]","DB":"postgres://u:[secret]@h/d","ROOT":"/srv/notes"}',
      '[secret]',
      7,
    ],
  });
});
