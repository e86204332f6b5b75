// The REST API, as any other client calls it.

import { session, signOut } from "./session.js";

export class ApiError extends Error {
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

export function queryString(fields) {
  const pairs = Object.entries(fields).flatMap(([name, value]) => [value ?? []].flat().map((item) => [name, item]));
  return new URLSearchParams(pairs).toString();
}

// Metadata may hold integers that a double would round.
function keepDigits(_name, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value;
}

export async function request(key, method, path, fields = {}) {
  const hasBody = method === "POST" || method === "PUT";
  const query = hasBody ? "" : queryString(fields);
  const response = await fetch(query ? `${path}?${query}` : path, {
    method,
    // Erased text must not live on in the browser's cache.
    cache: "no-store",
    headers: { authorization: `Bearer ${key}`, ...(hasBody && { "content-type": "application/json" }) },
    body: hasBody ? JSON.stringify(fields) : undefined,
  }).catch(() => {
    throw new ApiError("unavailable", "The server could not be reached.");
  });
  const text = await response.text();
  const reply = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text, keepDigits) : null;
  if (response.ok) return reply;
  throw new ApiError(reply?.code ?? "unavailable", reply?.detail ?? `The server answered ${response.status}.`);
}

const signedIn = (method) => (path, fields) =>
  request(session.key, method, path, fields).catch((error) => {
    if (error.code === "unauthenticated") signOut("The key was revoked or has expired.");
    throw error;
  });

export const api = { get: signedIn("GET"), post: signedIn("POST"), put: signedIn("PUT"), delete: signedIn("DELETE") };

export async function allPages(path, name, fields = {}) {
  const items = [];
  let page;
  do {
    page = await api.get(path, { ...fields, limit: 500, cursor: page?.nextCursor });
    items.push(...page[name]);
  } while (page.hasMore);
  return items;
}
