const code = (status: number, meaning: string) => ({ status, meaning });
const conflict = (meaning: string) => code(409, meaning);

/** A problem has one of these codes. The OpenAPI document takes their statuses and meanings from here. */
export const ERROR_CODES = {
  invalid_request: code(
    400,
    'A field, a query parameter or a header is unknown, missing or wrong. `detail` names it.',
  ),
  unauthenticated: code(401, 'The token, code or proof is missing, wrong, used up or revoked.'),
  forbidden: code(
    403,
    'The caller lacks a scope or a role, the policy forbids this, or the log is a read-only copy.',
  ),
  not_found: code(404, 'What the request names does not exist, or the caller may not see it.'),
  active_run_exists: conflict('The session has an active run. Wait for it to end, or cancel it.'),
  approval_already_resolved: conflict('The approval was decided otherwise, or has lapsed.'),
  artifact_bytes_missing: conflict("The store of artifacts has lost this file's bytes."),
  delegation_not_enabled: conflict('The owner has not allowed this device to work offline.'),
  device_not_attached: conflict('The device must have a link open for this.'),
  device_revoked: conflict('The device has been revoked, which is final.'),
  fork_incomplete: conflict('The fork has not copied all of its messages. Repeat its request.'),
  idempotency_key_reused: conflict('The `Idempotency-Key` was already used for another request.'),
  log_incomplete: conflict('The log is a partial import, and lacks an agent or a tool set.'),
  projection_stopped: conflict('The projection has stopped, or is not loaded. `detail` says why.'),
  push_not_set: conflict('The device has no push transport.'),
  question_already_answered: conflict('The question has been answered, or its run has ended.'),
  rebuild_under_way: conflict('The projection is being rebuilt. Wait for that to end.'),
  schedule_ended: conflict('The schedule has finished, and will not fire again.'),
  session_deleted: conflict('The session under this key or thread was deleted. Use another.'),
  stale_claim: conflict('The claim is over. Drop the step, and claim again.'),
  trail_deleted: conflict('The trail has been erased, so do not send it again.'),
  payload_too_large: code(413, 'The body, or what it would store, is over a limit.'),
  unsupported_media_type: code(415, 'The `Content-Type` is not one that this route takes.'),
  range_not_satisfiable: code(416, 'The file has no bytes in the `Range`.'),
  rate_limited: code(429, 'A limit was reached. Try again after `Retry-After` seconds.'),
  internal_error: code(500, "The server's log has the cause, under the `requestId`."),
  unavailable: code(
    503,
    'The server or a store is not ready. Try again after `Retry-After` seconds. A write may have happened, so repeat it under the same `Idempotency-Key`.',
  ),
};

export type ErrorCode = keyof typeof ERROR_CODES;
