import type { ServerConfig } from '#libs/settings';

/** Advises on a server that could not be reached. `trouble` is empty if it only stayed silent. */
export function cureForFailure(setting: string, { url, type }: ServerConfig, trouble = ''): string {
  if (url === undefined) return cureForProcess(setting, trouble);
  const { username, password } = new URL(url);
  if (username || password)
    return `Move the credentials from ${setting}.url to an Authorization header in its headers.`;
  if (trouble.includes('answered 401')) return `Correct the key in ${setting}.headers.`;
  return type === 'sse' && !trouble.includes('fetch failed')
    ? `Remove ${setting}.type, so that streamable HTTP is tried too, and check its url.`
    : `Check that the server is running, the address in ${setting}.url, and the key in its headers.`;
}

export function cureForRemark(setting: string, remark: string): string {
  if (remark.startsWith('has no tool'))
    return `Check the names in "only" and "effects" of ${setting}.`;
  return remark.includes('only as a task')
    ? `Its other tools work. To end this warning, name such tools in ${setting}.excludeTools.`
    : 'Update the server, or report this to its makers.';
}

function cureForProcess(setting: string, trouble: string): string {
  if (trouble.includes('its cwd')) return `Create that folder, or correct ${setting}.cwd.`;
  if (trouble.includes('ENOENT'))
    return `Install the program that ${setting}.command names, or give its whole path.`;
  if (trouble.includes('EACCES')) return `Let this user run the program in ${setting}.command.`;
  return `The program was started, but does not serve MCP. Check the args, env and cwd of ${setting}.`;
}
