export const SERVER_URL = new URL('.', location.href).href;

export const RETRY_MS = 3000;

/** Returns the code in the link that opened this page, and removes it from the history. */
export function takeInvitation(): string | undefined {
  if (!location.pathname.endsWith('/enroll')) return undefined;
  const code = codeIn(location.hash);
  history.replaceState(null, '', SERVER_URL);
  return code || undefined;
}

/** People may paste either the code or the whole link. */
export function codeIn(text: string): string {
  return text.slice(text.lastIndexOf('#') + 1).trim();
}
