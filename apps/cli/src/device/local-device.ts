import { Client, type LocalTool } from '#libs/client';
import {
  OfflineRunner,
  DeviceHome,
  OfflineRefusal,
  type Lending,
  type LocalModel,
  type Profile,
  type Toolbox,
} from '#libs/device';
import { toolPrefixOf } from '#libs/engine';
import { digestOf } from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';
import type { Connection } from '../connection';
import { PROGRAM, complain } from '../terminal';
import { toolboxFor } from './lending';
import { isOfDevice, ownTokens } from './own-token';

/** Stands for this machine's device, as its daemon has left it in the data folder. */
export class LocalDevice {
  readonly runner: OfflineRunner;
  private lendingDigest = '';
  private toolbox: Promise<Toolbox> | undefined;

  /** If the connection has a device's token, only that device is considered. */
  static async find(
    connection: Connection,
    slug: string | undefined,
    model?: () => Promise<LocalModel>,
  ): Promise<LocalDevice> {
    const token = await connection.token().catch(() => '');
    const homes = isOfDevice(token)
      ? [DeviceHome.of(connection.folder, token)]
      : await DeviceHome.allIn(connection.folder);
    const found: { home: DeviceHome; profile: Profile; isHeld: boolean }[] = [];
    for (const home of homes) {
      const profile = await home.profile();
      if (profile && (!slug || slug === profile.slug || slug === profile.deviceId))
        found.push({ home, profile, isHeld: await home.hasDelegation() });
    }
    const held = found.filter(({ isHeld }) => isHeld);
    const [first, second] = held.length > 0 ? held : found;
    if (!first)
      throw new OfflineRefusal(
        `${slug ?? 'This machine'} holds no delegation. Getting one needs the core: run "${PROGRAM} devices delegate <device>" while "${PROGRAM} device" is attached.`,
      );
    if (second)
      throw new OfflineRefusal(
        `Name one of this machine's devices with --device: ${found.map(({ profile }) => `${profile.slug} (${profile.deviceId})`).join(', ')}.`,
      );
    return new LocalDevice(connection, first.home, first.profile, model);
  }

  private constructor(
    private readonly connection: Connection,
    readonly home: DeviceHome,
    readonly profile: Profile,
    model?: () => Promise<LocalModel>,
  ) {
    this.runner = new OfflineRunner(home, () => this.tools(), model);
  }

  /** A name without a domain means one of the device's own tools. Any other tool is refused. */
  fullNameOf(tool: string): string {
    const prefix = toolPrefixOf(this.profile);
    if (tool.startsWith(prefix)) return tool;
    if (!/^(device|mcp|conversation|delegate)\./.test(tool)) return prefix + tool;
    throw new OfflineRefusal(
      `${tool} needs the core. Without it there are only this device's own tools, ${prefix}*.`,
    );
  }

  /** This process starts the daemon's tools itself, so it needs no daemon. */
  async tools(): Promise<readonly LocalTool[]> {
    const { lending } = (await this.home.profile()) ?? this.profile;
    if (digestOf(lending) !== this.lendingDigest) {
      this.lendingDigest = digestOf(lending);
      void this.close();
      this.toolbox = undefined;
    }
    this.toolbox ??= this.open(lending).catch((error: unknown) => {
      this.toolbox = undefined;
      throw new OfflineRefusal(`The device's tools could not be started: ${messageOf(error)}`);
    });
    return (await this.toolbox).tools;
  }

  async client(): Promise<Client> {
    const { folder, environment } = this.connection;
    const tokens = [await this.connection.token().catch(() => ''), ...(await ownTokens(folder))];
    const token = tokens.find(
      (it) => DeviceHome.of(folder, it).folder.path === this.home.folder.path,
    );
    const { slug, url } = this.profile;
    if (!token)
      throw new Error(`The token of ${slug} is not on this machine. Give it in THROUGHLINE_TOKEN.`);
    return new Client(environment.baseUrl('THROUGHLINE_URL') ?? url, token, { retryForMs: 0 });
  }

  async close(): Promise<void> {
    await (await this.toolbox?.catch(() => undefined))?.close();
  }

  private async open(lending: Lending): Promise<Toolbox> {
    process.chdir(lending.cwd);
    const { toolbox } = await toolboxFor(lending, this.connection.folder, complain);
    await toolbox.open();
    return toolbox;
  }
}
