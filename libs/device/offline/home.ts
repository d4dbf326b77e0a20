import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import { jsonIn, publicKeyNameOf, privateKeyFrom } from '#libs/contracts/seals';
import { CLOCK_SKEW_MS, CLOCK_STEP_MS, isSignedDelegation, type Delegation } from '#libs/engine';
import { digestOf } from '#libs/platform/json';
import { DataFolder } from '#libs/settings/environment';

const CLOCK_GRAIN_MS = 30_000;
const KEY_FILE = 'device.key';
const PROFILE_FILE = 'device.json';
const DELEGATION_FILE = 'delegation.json';

/** The device may not work offline, or cannot do this without the core. The message says why. */
export class OfflineRefusal extends Error {}

const lending = z.object({
  cwd: z.string(),
  share: z.string().optional(),
  mcpConfig: z.string().optional(),
  shell: z.boolean().optional(),
  /** The shell gets these variables in addition to the harmless ones. */
  shellEnv: z.array(z.string()).optional(),
  /** The file tools must not reach these paths. */
  secrets: z.array(z.string()),
});

/** The daemon stores what it was told to lend, so that other processes can offer the same tools. */
export type Lending = z.infer<typeof lending>;

const profile = z.object({
  url: z.string(),
  deviceId: z.string(),
  slug: z.string(),
  coreKey: z.string(),
  lending,
});
export type Profile = z.infer<typeof profile>;

export class DeviceHome {
  static of(data: DataFolder, token: string): DeviceHome {
    return new DeviceHome(new DataFolder(data.pathOf(`edge/${digestOf(token).slice(0, 16)}`)));
  }

  static async allIn(data: DataFolder): Promise<DeviceHome[]> {
    return (await data.list('edge'))
      .filter((name) => /^[0-9a-f]{16}$/.test(name))
      .map((name) => new DeviceHome(new DataFolder(data.pathOf(`edge/${name}`))));
  }

  private constructor(readonly folder: DataFolder) {}

  /** The key is made before the first delegation. After that, delegations and the trail depend on it. */
  async key(): Promise<KeyObject> {
    const { folder } = this;
    const seed = await ((await this.profile()) ? folder.read(KEY_FILE) : folder.secret(KEY_FILE));
    if (seed && /^[0-9a-f]{64}$/.test(seed)) return privateKeyFrom(seed);
    const [flaw, remove] =
      seed === undefined ? ['missing', 'remove'] : ['damaged', 'remove it and'];
    throw new OfflineRefusal(
      `${folder.pathOf(KEY_FILE)} is ${flaw}. Restore it from a backup. To go on with a new key instead, ${remove} ${folder.pathOf(PROFILE_FILE)}, and attach the device.`,
    );
  }

  /** Returns undefined if the device has never held a delegation. */
  async profile(): Promise<Profile | undefined> {
    return profile.safeParse(jsonIn((await this.folder.read(PROFILE_FILE)) ?? '')).data;
  }

  /** The core has just issued the delegation, so the current time is trusted. */
  async hold(delegation: Delegation, given: Pick<Profile, 'url' | 'lending'>): Promise<void> {
    const { deviceId, slug, key: coreKey } = delegation;
    await this.folder.write(PROFILE_FILE, JSON.stringify({ ...given, deviceId, slug, coreKey }));
    await this.folder.write(DELEGATION_FILE, JSON.stringify(delegation));
    await this.folder.write('clock', new Date().toISOString());
  }

  async lend(lending: Lending): Promise<void> {
    const known = await this.profile();
    if (known) await this.folder.write(PROFILE_FILE, JSON.stringify({ ...known, lending }));
  }

  async hasDelegation(): Promise<boolean> {
    return (await this.folder.read(DELEGATION_FILE)) !== undefined;
  }

  dropDelegation(): Promise<void> {
    return this.folder.remove(DELEGATION_FILE);
  }

  /** Returns a delegation that is valid now, or throws a refusal that says why there is none. */
  async delegation(now = new Date()): Promise<Delegation> {
    const [text, known] = await Promise.all([this.folder.read(DELEGATION_FILE), this.profile()]);
    if (text === undefined)
      throw new OfflineRefusal(
        'This device holds no delegation. The owner enables one with "devices delegate", and the device gets it while it is attached.',
      );
    const delegation: unknown = jsonIn(text);
    const renewal = 'Only the core can issue another, while the device is attached.';
    if (
      !isSignedDelegation(delegation) ||
      delegation.key !== known?.coreKey ||
      delegation.publicKey !== publicKeyNameOf(await this.key())
    )
      throw new OfflineRefusal(
        `The delegation has been altered, or is not this device's. ${renewal}`,
      );
    const latest = Math.max(
      Date.parse(delegation.issuedAt) - CLOCK_SKEW_MS,
      (await this.noteTime(now)) - CLOCK_STEP_MS,
    );
    if (now.getTime() < latest)
      throw new OfflineRefusal(
        `The clock has gone backwards: it was ${new Date(latest).toISOString()} or later already. Set it right, or attach the device.`,
      );
    if (now >= new Date(delegation.expiresAt))
      throw new OfflineRefusal(`The delegation expired at ${delegation.expiresAt}. ${renewal}`);
    return delegation;
  }

  /** Returns the latest time seen before, so that setting the clock back revives no delegation. */
  async noteTime(now: Date): Promise<number> {
    const seen = Date.parse((await this.folder.read('clock')) ?? '') || 0;
    if (now.getTime() > seen + CLOCK_GRAIN_MS) await this.folder.write('clock', now.toISOString());
    return seen;
  }
}
