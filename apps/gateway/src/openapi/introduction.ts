import { DEVICE_LINK_PATH } from '#libs/contracts';

const shell = (commands: string): string => `\`\`\`sh\n${commands.trim()}\n\`\`\``;

/** A test runs these commands, one block after another, in one shell. */
export function introduction(): string {
  return `
Throughline is the shared core of an AI assistant. A client opens a **session** and sends a message, which starts a **run**. The run's agent proposes **calls** of tools, many of which **devices** lend. A call that could change something waits for an **approval**.

## From a token to an approved call

You need \`curl\` and \`jq\`. Set \`URL\` to this server's address, such as \`http://127.0.0.1:4180\`, and \`TOKEN\` to a token. \`throughline devices add my-client\` prints one, and the owner's is in the file \`owner.token\` in the server's data folder. In a second terminal, lend a folder with \`throughline device --name laptop --share shared\`.

Every request carries the token. This one says what the token may do:

${shell(String.raw`
api() { curl -sS --fail-with-body -H "Authorization: Bearer $TOKEN" -H 'Content-Type: application/json' "$@"; }
api "$URL/v1/me" | jq -c .scopes`)}

Open a session, and send a message. The agent \`direct\` needs no model: it proposes the call that the message spells out.

${shell(String.raw`
SESSION=$(api "$URL/v1/sessions" -d '{"agent": "direct"}' | jq -r .id)
RUN=$(api "$URL/v1/sessions/$SESSION/messages" \
  -d '{"content": "/call device.laptop.write_file {\"path\": \"hello.txt\", \"content\": \"Hello\"}"}' | jq -r .runId)`)}

The run goes on in the background, and stops to ask. Read what it wants to do, and approve that:

${shell(String.raw`
wait_for_run() { while api "$URL/v1/runs/$RUN" | jq -e '.status == "QUEUED" or .status == "RUNNING"' >/dev/null; do sleep 0.2; done; }
wait_for_run
api "$URL/v1/approvals?sessionId=$SESSION&status=pending" | jq -c '.items[] | {tool, arguments}'
APPROVAL=$(api "$URL/v1/runs/$RUN" | jq -r .suspension.approvalId)
api "$URL/v1/approvals/$APPROVAL/resolve" -d '{"decision": "approve"}' | jq -r .status`)}

The laptop now writes the file. The run has the result:

${shell(String.raw`
wait_for_run
api "$URL/v1/runs/$RUN" | jq -c '{status, outcome: .calls[0].outcome}'`)}

A real client follows the session's stream instead of polling. This replays all that has happened. Without \`until\`, the stream stays open for what comes next.

${shell(String.raw`
LAST=$(api "$URL/v1/sessions/$SESSION" | jq .revision)
api -N "$URL/v1/sessions/$SESSION/events?until=$LAST" | grep '^event:'`)}

## What all routes share

- **Access.** An operation's \`x-needs\` lists the scopes or roles of which a caller needs one. Any valid token meets \`token\`. An owner, or a device that may manage devices, meets \`manager\`. Even a revoked device meets \`last word\`, while it may still have a trail to send.
- **Requests.** An unknown field or query parameter is a 400 that names it. Ids are opaque, and times are RFC 3339.
- **Lists** are \`{items, nextCursor}\`. Pass \`nextCursor\` as \`cursor\`, with the same other parameters, until it is null. A read sees every write that was acknowledged before it began.
- **Errors** are \`application/problem+json\`. Decide by \`code\`, and show \`detail\` to people. Each operation explains its codes under their statuses, and lists them as \`x-errors\`.
- **Retries.** After a 429, a 503 or a lost connection, repeat a request with the same \`Idempotency-Key\`, if it takes one.
- **Streams** are server-sent events. A stream's schema describes one frame, whose \`data\` line is JSON. Most generated clients wait for the end of a response, so read a stream with an SSE library, and hand each frame to the generated model.
- **Later releases** add fields, types of event and error codes. Ignore what you do not know. Each stream's union has a member for unknown items.

For JavaScript and TypeScript, this server offers a ready client as [throughline-client.tgz](throughline-client.tgz). Devices attach over a WebSocket at \`${DEVICE_LINK_PATH}\`, which the manual describes.
`.trim();
}

/** The documentation page shows the tags in this order. */
export const TAGS = {
  Sessions: 'A session is one conversation, with the agent and the tools that it pinned.',
  Streams: 'Follow a session live, or learn which lists to read again.',
  Runs: 'A run is the work that one message starts.',
  Approvals: 'A person decides on each call that the gate will not let pass unasked.',
  Devices: 'A device has a token of its own, and may lend tools.',
  Identity: 'A principal is a person. Keys and devices act for it, within its scopes.',
  Agents: 'An agent is a named and versioned choice of model, instructions and tools.',
  Artifacts: 'An artifact is a file that the core keeps.',
  Memory: 'Notes and documents last across sessions.',
  Schedules: 'A schedule runs a prompt later, or repeatedly.',
  Notifications: 'The core tells devices of what waits for a person.',
  Surfaces: 'A surface is a chat channel, such as Telegram, with which senders are paired.',
  Policy: 'The gate judges every call by scopes, clearance, policy, mode and posture.',
  Usage: 'The ledger counts tokens and cost, and budgets limit them.',
  'Your own front end': 'Front ends that speak AG-UI, or that name conversations themselves.',
  'Your own agent': 'A program outside the core can take the steps of an agent.',
  'Offline work': 'A device with a delegation may use its own tools without the core.',
  Audit: 'An auditor reads the log as it is stored.',
  Operations: 'Health, metrics and read models.',
};
