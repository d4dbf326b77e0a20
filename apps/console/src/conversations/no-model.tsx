import type { ReactNode } from 'react';
import { Copyable } from '../parts/copy';
import { Section } from '../parts/page';
import { useAgents } from './queries';

export function NoModel({ agent, children }: { agent: string; children?: ReactNode }): ReactNode {
  const isConfigured = useAgents().data?.some(
    ({ name, engine }) => name === 'default' && engine !== 'direct',
  );
  return (
    <Section title={isConfigured ? 'This conversation has no model' : 'No model is configured'}>
      {isConfigured ? (
        <p>
          To talk to a model, begin a new conversation
          {agent !== 'default' && ' with the default agent'}.
        </p>
      ) : (
        <>
          <p>To use a model, start the server with its name and its provider's key:</p>
          <Copyable
            label="command"
            text="THROUGHLINE_MODEL=anthropic/<id> ANTHROPIC_API_KEY=<key> npm start"
          />
          <small>
            <code>openai</code> takes <code>OPENAI_API_KEY</code>, <code>google</code> takes{' '}
            <code>GEMINI_API_KEY</code>, and <code>openrouter</code> takes{' '}
            <code>OPENROUTER_API_KEY</code>. <code>ollama/&lt;id&gt;</code> needs no key.
          </small>
        </>
      )}
      <p>You can call your devices' tools yourself, through the same gate and approvals.</p>
      {children}
    </Section>
  );
}
