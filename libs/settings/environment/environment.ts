import { BadSetting, probablyMeant } from './bad-setting';
import { VARIABLES, type Variable } from './variables';

/** Reads the process's variables. An empty variable counts as unset. */
export class Environment {
  constructor(readonly variables: NodeJS.ProcessEnv = process.env) {}

  text(name: Variable): string | undefined {
    const value = this.variables[name];
    return value === '' ? undefined : value;
  }

  required(name: string, namedBy: string): string {
    const value = this.variables[name];
    if (!value) throw new BadSetting(`${namedBy} uses ${name}, which is not set.`);
    return value;
  }

  /** The message does not quote the value, since a URL can hold a password. */
  url(name: Variable, isValid: (url: string) => boolean, starts: string): string | undefined {
    const value = this.text(name)?.trim();
    if (value === undefined || isValid(value)) return value;
    throw new BadSetting(`${name} must be a URL that starts with ${starts}.`);
  }

  /** Reads an HTTP address without its trailing slashes, so that a path can be appended. */
  baseUrl(name: Variable): string | undefined {
    const isHttp = (url: string): boolean => /^https?:\/\//.test(url) && URL.canParse(url);
    return this.url(name, isHttp, 'http:// or https://')?.replace(/\/+$/, '');
  }

  /** Reads a comma-separated list. `parse` returns undefined for an entry that it refuses. */
  list(name: Variable, kind: string, parse: (entry: string) => string | undefined): string[] {
    return (this.text(name)?.split(',') ?? []).map((entry) => {
      const value = parse(entry.trim());
      if (value !== undefined) return value;
      throw new BadSetting(`${name} must list ${kind}, not ${JSON.stringify(entry.trim())}.`);
    });
  }

  oneOf<Choice extends string>(name: Variable, choices: readonly Choice[]): Choice | undefined {
    const value = this.text(name);
    const choice = choices.find((candidate) => candidate === value);
    if (choice === value) return choice;
    const valid = choices.join(', ');
    throw new BadSetting(`${name} must be one of ${valid}, not ${JSON.stringify(value)}.`);
  }

  /**
   * Refuses a name that looks like a misspelt setting, and returns the other unknown names. Those
   * are tolerated, because Kubernetes derives such variables from the name of a service.
   */
  checkNames(): string[] {
    const known = Object.keys(VARIABLES);
    const unknown = Object.keys(this.variables).filter(
      (name) => name.startsWith('THRO') && !known.includes(name),
    );
    for (const name of unknown) {
      const meant = probablyMeant(name, known);
      if (meant) throw new BadSetting(`${name} is not a known setting. Did you mean ${meant}?`);
    }
    return unknown.filter((name) => name.startsWith('THROUGHLINE_'));
  }
}
