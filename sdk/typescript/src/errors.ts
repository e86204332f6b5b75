/** One error for each kind of refusal. `code` tells the cases of a kind apart. */
import type { Problem } from "./generated/models.js";

/** The API's codes, and three for when it did not answer: nothing was sent, no reply came, or a proxy replied. */
export type ErrorCode = Problem["code"] | "unreachable" | "no_reply" | "http_error";

export class MemorandaError extends Error {
  override name = "MemorandaError";
  /** Unset if no reply came. */
  status?: number;
  /** The seconds that the service asked to wait. */
  retryAfter?: number;
  /** True if an earlier attempt may have taken effect. */
  retried = false;

  constructor(
    readonly code: ErrorCode,
    readonly detail: string,
    options?: { cause: unknown },
  ) {
    super(`${code}: ${detail}`, options);
  }
}

/** The request is malformed or past a limit. */
export class InvalidArgument extends MemorandaError {
  override name = "InvalidArgument";
}

/** The key is missing, unknown, expired or revoked. */
export class Unauthenticated extends MemorandaError {
  override name = "Unauthenticated";
}

/** The key lacks a capability, or the subject is not the owner. */
export class Forbidden extends MemorandaError {
  override name = "Forbidden";
}

/** Unknown, deleted or not visible. */
export class NotFound extends MemorandaError {
  override name = "NotFound";
}

/** The memory's state forbids it. */
export class Conflict extends MemorandaError {
  override name = "Conflict";
  /** Set after a conditional update. */
  currentVersion?: number;
}

/** The request is well formed, but breaks a rule. */
export class Unprocessable extends MemorandaError {
  override name = "Unprocessable";
}

/** The key's limit is used up; `retryAfter` says for how long. */
export class RateLimited extends MemorandaError {
  override name = "RateLimited";
}

/** The service did not answer, or cannot serve now. */
export class Unavailable extends MemorandaError {
  override name = "Unavailable";
}

const BY_STATUS: Record<number, typeof MemorandaError> = {
  400: InvalidArgument,
  401: Unauthenticated,
  403: Forbidden,
  404: NotFound,
  409: Conflict,
  412: Conflict,
  413: InvalidArgument,
  422: Unprocessable,
  429: RateLimited,
  502: Unavailable,
  503: Unavailable,
  504: Unavailable,
};
const UNSENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

export function invalid(detail: string): InvalidArgument {
  return new InvalidArgument("invalid_argument", detail);
}

export function fromProblem(problem: Problem): MemorandaError {
  const error = new (BY_STATUS[problem.status] ?? MemorandaError)(problem.code, problem.detail);
  error.status = problem.status;
  if (error instanceof Conflict) error.currentVersion = problem.currentVersion;
  return error;
}

export function fromResponse({ status, headers }: Response, body: string): MemorandaError {
  const ours = headers.get("content-type")?.startsWith("application/problem+json");
  const error = ours ? fromProblem(JSON.parse(body)) : fromProxy(status);
  const wait = headers.get("retry-after") ?? "";
  if (/^\d+$/.test(wait)) error.retryAfter = Number(wait);
  return error;
}

/** A proxy's 404 or 403 says nothing about a memory, so it gets no narrower type. */
function fromProxy(status: number): MemorandaError {
  const Kind = (status >= 413 && BY_STATUS[status]) || MemorandaError;
  return Object.assign(new Kind("http_error", `the server answered ${status}`), { status });
}

export function fromNetwork(cause: unknown, host: string): Unavailable {
  const code = (cause as { cause?: { code?: string } } | undefined)?.cause?.code ?? "";
  return new Unavailable(UNSENT.includes(code) ? "unreachable" : "no_reply", `${host}: ${code || cause}`, { cause });
}
