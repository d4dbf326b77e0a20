import { mintToken, newId } from '#libs/identity';
import { redacted, redactedPart, redactorFor, redactorOf } from '.';

it.each(['key', 'device'])('takes out the token of any %s, even with its end cut off', (kind) => {
  const { token } = mintToken({ kind, id: newId(), principalId: newId() });
  expect(redactorOf([])(`a ${token}, ${token.slice(0, -3)}`)).toBe('a [secret], [secret]');
});

it('takes out all of a secret that holds a token, and all of a token that holds a secret', () => {
  const { token } = mintToken({ kind: 'key', id: newId(), principalId: newId() });
  const login = `${token}:pass-phrase`;
  expect(redactorOf([login])(`a ${login} b`)).toBe('a [secret] b');
  expect(redactorOf([token.slice(4, 20)])(`a ${token} b`)).toBe('a [secret] b');
});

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

it('shows no piece of a secret, and all else, wherever a text is parted', () => {
  const token = `tlk_${'1'.repeat(24)}_${'2'.repeat(24)}_${'3'.repeat(64)}`;
  const whole = `A XXXXXXXX B ${token} C`;
  const redact = redactorOf(['XXXXXXXX']);
  for (let at = 0; at <= whole.length; at += 1) {
    const [first, second] = [whole.slice(0, at), whole.slice(at)];
    expect(
      redactedPart({ before: '', text: first, after: second }, redact) +
        redactedPart({ before: first, text: second, after: '' }, redact),
    ).toMatch(/^A (\[secret\]){1,2} B (\[secret\]){1,2} C$/);
  }
});
