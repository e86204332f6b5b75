export type { CallOptions, Scope, WriteOptions } from "./calls.js";
export { type DeleteOptions, type DeleteResult, Memoranda, type TailOptions } from "./client.js";
export {
  Conflict,
  type ErrorCode,
  Forbidden,
  InvalidArgument,
  MemorandaError,
  NotFound,
  RateLimited,
  Unauthenticated,
  Unavailable,
  Unprocessable,
} from "./errors.js";
export type * from "./generated/models.js";
export { parseJson, stringifyJson } from "./json.js";
export type { ClientOptions } from "./transport.js";
export { verifyWebhook, type WebhookEvent, WebhookVerificationError } from "./webhooks.js";
