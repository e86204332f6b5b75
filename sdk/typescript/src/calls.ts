/** What a call sends, and when it may be sent again. Nothing here does I/O. */
import { invalid, type MemorandaError, RateLimited, Unavailable } from "./errors.js";
import { stringifyJson } from "./json.js";

export const WORKSPACE = ["workspaceId"] as const;
export const SCOPE = [...WORKSPACE, "applicationId", "agentId", "userId"] as const;
const MAX_WAIT_MS = 30_000;

/** The workspace and the subject. */
export type Scope = { [Field in (typeof SCOPE)[number]]?: string | null };

export interface CallOptions {
  /** Ends the call, its retries included, with the signal's reason. */
  signal?: AbortSignal;
  /** How long one attempt may take. Default: the client's. */
  timeoutMs?: number;
}

export interface WriteOptions extends CallOptions {
  /** For 24 hours, a repeat with this key gets the first answer. Default: a new key for each call. */
  idempotencyKey?: string;
}

export interface Call {
  verb: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  /** The values of the path's `{names}`. */
  ids?: Record<string, string>;
  /** The request's fields, beside the options of the call. */
  options: WriteOptions | (WriteOptions & Record<string, unknown>);
  /** The fields that the client's scope fills in. */
  inherits?: readonly (keyof Scope)[];
  /** The route honours `Idempotency-Key`. */
  idempotent?: boolean;
  /** A body of JSON Lines. The fields then go in the query. */
  lines?: string[];
}

export function encode(call: Call, scope: Scope): { target: string; headers: Record<string, string>; body?: string } {
  const { signal, timeoutMs, idempotencyKey, ...rest } = call.options;
  const fields: Record<string, unknown> = rest;
  for (const name of call.inherits ?? []) fields[name] ??= scope[name];
  const path = call.path.replace(/\{(\w+)\}/g, (_, name: string) => segment(name, call.ids?.[name]));
  const headers: Record<string, string> = {};
  if (call.idempotent) headers["Idempotency-Key"] = headerValue("idempotencyKey", idempotencyKey ?? newKey());
  if (call.verb === "GET" || call.verb === "DELETE") return { target: path + query(fields), headers };
  headers["Content-Type"] = call.lines ? "application/x-ndjson" : "application/json";
  if (call.lines) return { target: path + query(fields), headers, body: call.lines.join("\n") };
  return { target: path, headers, body: stringifyJson(fields) };
}

/** Milliseconds to wait, or undefined if the call must not be sent again. */
export function waitBeforeRetry(call: Call, error: MemorandaError, attempt: number): number | undefined {
  const refusedUnseen = error instanceof RateLimited || error.code === "unreachable";
  const transient = error instanceof Unavailable || error.code === "request_in_flight";
  // A PUT has no idempotency key: sent twice, it could overwrite a later write or conflict with itself.
  if (!refusedUnseen && !(transient && call.verb !== "PUT")) return undefined;
  const wait = Math.max(1000 * (error.retryAfter ?? 0), Math.min(8000, 250 * 2 ** attempt)) * (1 + Math.random() / 4);
  return wait <= MAX_WAIT_MS ? wait : undefined;
}

/** Checked here because the error that `fetch` would give quotes the value, which may be a key. */
export function headerValue(name: string, value: string): string {
  if (!/^[ -~]+$/.test(value)) throw invalid(`${name} must be printable ASCII, and not empty`);
  return value;
}

function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-"); // browsers keep randomUUID from pages on plain HTTP
}

function segment(name: string, id: string | undefined): string {
  if (!id) throw invalid(`${name} must not be empty`);
  if (id === "." || id === "..") {
    throw invalid(`${name} cannot be "${id}": fetch reads that as a step in the URL's path, however it is escaped`);
  }
  return percentEncoded(name, id);
}

function query(fields: Record<string, unknown>): string {
  const pairs = Object.entries(fields).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => {
      const text = value instanceof Date ? value.toJSON() : value;
      return `${encodeURIComponent(name)}=${percentEncoded(name, String(text))}`;
    }),
  );
  return pairs.length ? `?${pairs.join("&")}` : "";
}

/** URLSearchParams would replace half a surrogate pair, and so name another user. */
function percentEncoded(name: string, text: string): string {
  if (/\p{Surrogate}/u.test(text)) throw invalid(`${name} holds half a surrogate pair`);
  return encodeURIComponent(text);
}
