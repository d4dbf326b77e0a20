import { CommandBus } from '@nestjs/cqrs';
import { COMMAND_HANDLER_METADATA } from '@nestjs/cqrs/dist/decorators/constants';
import { IdentityModule } from '#libs/identity';
import { SessionsModule } from '#libs/sessions';
import { CoreModule } from '../../../dist/apps/cli/src/server/core.module';

const providersOf = (module) => Reflect.getMetadata('providers', module);
const commandOf = (provider) => Reflect.getMetadata(COMMAND_HANDLER_METADATA, provider);

const PROVIDERS = [IdentityModule, SessionsModule].flatMap(providersOf);
const SERVICES = PROVIDERS.filter((provider) => !commandOf(provider));
const HANDLERS = new Map(PROVIDERS.filter(commandOf).map((it) => [commandOf(it), it]));
const PORTS = new Map(
  providersOf(CoreModule).map((it) => [it.provide, it.useClass ?? it.useExisting]),
);

/**
 * Builds the product's classes from their constructors' metadata, and connects ports as the core's
 * module does. Nest would do the same, but takes longer to start than a whole run takes.
 */
export class Injector {
  private readonly instances: Map<unknown, unknown>;

  constructor(given) {
    const execute = (command) => this.get(HANDLERS.get(command.constructor)).execute(command);
    this.instances = new Map([...given, [CommandBus, { execute }]]);
    // A service may listen to the feed from its constructor, so none waits for its first use.
    for (const service of SERVICES) this.get(service);
  }

  get(type) {
    if (!this.instances.has(type))
      this.instances.set(type, PORTS.has(type) ? this.get(PORTS.get(type)) : this.build(type));
    return this.instances.get(type);
  }

  private build(type) {
    const parameters = Reflect.getMetadata('design:paramtypes', type) ?? [];
    if (parameters.length < type.length)
      throw new Error(`${type.name} is not injectable. Add it to cluster/infrastructure.ts.`);
    return new type(...parameters.map((parameter) => this.get(parameter)));
  }
}
