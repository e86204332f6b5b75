import assert from "node:assert/strict";
import { test } from "node:test";

import { Memoranda, Unavailable } from "@memoranda/sdk";

import { all, newWorkspace, serve } from "./support.js";

const PROBLEM = { "Content-Type": "application/problem+json" };
const problem = (status: number, code: string) => JSON.stringify({ status, code, detail: "on purpose" });

test("a lost reply is retried safely", async () => {
  const { workspaceId } = await newWorkspace();
  const seen = new Set<string>();
  const losesFirstReply: typeof fetch = async (url, request) => {
    const response = await fetch(url, request);
    if (request?.method === "GET" || seen.has(request?.method ?? "")) return response;
    seen.add(request?.method ?? "");
    await response.text();
    throw new TypeError("the connection broke");
  };
  const client = new Memoranda({ workspaceId, fetch: losesFirstReply });
  const { id } = await client.add("hello", { type: "message", runId: "r" });
  await assert.rejects(client.update(id, "goodbye"), Unavailable);
  assert.deepEqual((await all(client.listMemories())).map((memory) => [memory.id, memory.version]), [[id, 2]]);
  assert.equal(await client.delete(id), "deleted");
});

test("the tail waits out an outage, and misses nothing", async () => {
  const { workspaceId, admin } = await newWorkspace();
  const results = await admin.addBatch([{ content: "one" }, { content: "two" }]);
  let calls = 0;
  const flaky: typeof fetch = async (url, request) =>
    ++calls % 2 ? new Response("Bad Gateway", { status: 502 }) : fetch(url, request);
  const tail = new Memoranda({ workspaceId, fetch: flaky, maxRetries: 0 }).tailChanges({ limit: 1, pollMs: 1 });
  for (const { id } of results) assert.equal((await tail.next()).value.memoryId, id);
});

test("a silent server is timed out, and a signal ends the retries", async (context) => {
  const url = await serve(context, () => {});
  const call = new Memoranda({ url, maxRetries: 1, timeoutMs: 20 }).get("x");
  await assert.rejects(call, { name: "Unavailable", code: "no_reply", retried: true });
  await assert.rejects(new Memoranda({ url }).get("x", { signal: AbortSignal.timeout(20) }), { name: "TimeoutError" });
});

test("a long Retry-After is left to the caller", async (context) => {
  const url = await serve(context, (_, response) =>
    response.writeHead(429, { ...PROBLEM, "Retry-After": "60" }).end(problem(429, "rate_limited")),
  );
  await assert.rejects(new Memoranda({ url }).get("x"), { name: "RateLimited", retryAfter: 60, retried: false });
});

test("an unfinished delete is pending, and a proxy's page is no result", async (context) => {
  const url = await serve(context, (request, response) => {
    const status = Number(request.url?.match(/\d{3}/));
    if (status === 503) response.writeHead(status, PROBLEM).end(problem(status, "erasure_recorded"));
    else response.writeHead(status, { Location: "/200" }).end();
  });
  const client = new Memoranda({ url, maxRetries: 0 });
  assert.deepEqual([await client.delete("202"), await client.delete("503")], ["pending", "pending"]);
  for (const status of [302, 403, 404]) await assert.rejects(client.delete(`${status}`), { code: "http_error", status });
});

test("an export that breaks off throws", async (context) => {
  const url = await serve(context, (request, response) => {
    response.write('{"id": "1"}\n', () => request.url?.endsWith("cut") && response.destroy());
    if (request.url?.endsWith("failed")) response.write(`{"error": ${problem(503, "unavailable")}}\n`);
  });
  const exported = (userId: string, timeoutMs = Infinity) =>
    all(new Memoranda({ url, userId, timeoutMs, maxRetries: 0 }).exportMemories());
  await assert.rejects(exported("failed"), { name: "Unavailable", code: "unavailable" });
  await assert.rejects(exported("cut"), { code: "no_reply" });
  await assert.rejects(exported("stalled", 200), { code: "no_reply" });
});
