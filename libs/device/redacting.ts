import { MarkerRefused, type MarkerGuard } from '#libs/adapters/mcp';
import { OutcomeUnknown, type LocalTool } from '#libs/client';
import { binariesIn, withReferences } from '#libs/contracts';
import type { Json } from '#libs/platform/json';
import { messageOf } from '#libs/platform/logging';
import { decodeText } from '#libs/platform/text';
import { redacted, type Redact } from '#libs/settings/secrets';

const HOLDS_SECRET = { omitted: 'The bytes were left out, because they hold a secret.' };

/** Wraps a tool to remove secrets from its offer, progress, output and errors. */
export function redacting(tool: LocalTool, redact: Redact): LocalTool {
  const { description, inputSchema } = tool.offer;
  return {
    offer: {
      ...tool.offer,
      description: redact(description),
      inputSchema: redacted(inputSchema, redact),
    },
    async run(args, context) {
      const progress = (text: string): void => {
        context.progress(redact(text));
      };
      try {
        const output = await tool.run(args, { ...context, progress });
        return redacted(withoutSecretFiles(output, redact), redact);
      } catch (error) {
        // This is our own message, whose marker must not be taken for a redacted secret.
        if (error instanceof MarkerRefused) throw error;
        const Kind = error instanceof OutcomeUnknown ? OutcomeUnknown : Error;
        throw new Kind(redact(messageOf(error)));
      }
    },
  };
}

/** A binary part becomes an artifact, which an agent can read as text. */
function withoutSecretFiles(output: Json, redact: Redact): Json {
  const secret = binariesIn(output).filter(({ base64 }) => {
    const text = decodeText(Buffer.from(base64, 'base64'));
    return redact(text) !== text;
  });
  return withReferences(output, new Map(secret.map(({ base64 }) => [base64, HOLDS_SECRET])));
}

/** Wraps a tool to refuse a call that could write the marker over a secret. */
export function guarded(tool: LocalTool, guard: MarkerGuard): LocalTool {
  return {
    offer: tool.offer,
    async run(args, context) {
      guard.check(tool.offer.effect, args);
      return tool.run(args, context);
    },
  };
}
