/** The call was not sent, because the server cannot be reached. */
export class ServerUnreachable extends Error {}

/** The call was not sent, because the server no longer has the tool as it was offered. */
export class ToolChanged extends Error {}

/** The call was sent, and the server went away without an answer. */
export class AnswerLost extends Error {}
