import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { inspect } from "node:util";

import * as sdk from "@memoranda/sdk";

import { all, newWorkspace, serve } from "./support.js";

const metadata = { big: 2n ** 70n + 1n, edge: [2 ** 53 - 1, -(2n ** 53n) - 1n], ratio: 0.1 + 0.2, none: null };

test("every operation has a method", async () => {
  const document = (await (await fetch(`${process.env.MEMORANDA_URL}/openapi.json`)).json()) as { paths: object };
  const routes = Object.entries(document.paths).flatMap(([path, item]) =>
    Object.keys(item).map((verb) => `${verb.toUpperCase()} ${path.replace(/\{\w+\}/, "x")}`),
  );
  const called = new Set<string>();
  const client: any = new sdk.Memoranda({
    fetch: async (url, request) => {
      called.add(`${request?.method} ${(url as URL).pathname}`);
      return new Response(null, { status: 418 });
    },
  });
  const names = [sdk.Memoranda, Object.getPrototypeOf(sdk.Memoranda)].flatMap((type) =>
    Object.getOwnPropertyNames(type.prototype),
  );
  for (const name of names.filter((name) => name !== "constructor" && name !== "scoped")) {
    const result = client[name](...Array(client[name].length).fill(["x"]));
    await assert.rejects(result.next?.() ?? result, { status: 418 });
  }
  assert.deepEqual(called, new Set(routes));
});

test("values keep their types", async () => {
  const { ana } = await newWorkspace();
  const moment = new Date("2025-03-01T12:00:00Z");
  const [result] = await ana.addBatch([{ content: "note", occurredAt: moment, metadata, tags: ["a,b", "c"] }]);
  const memory = await ana.get(result!.id);
  assert.deepEqual([memory.occurredAt, memory.metadata, memory.userId], ["2025-03-01T12:00:00Z", metadata, "ana"]);
  assert.deepEqual(await all(ana.listMemories({ asOf: moment, tag: ["a,b", "c"] })), [memory]);
  assert.equal((await ana.evaluate([{ query: "note", expectedIds: [memory.id] }], { k: 1 })).recallAtK, 1);
  await assert.rejects(ana.add("note", { metadata: { ratio: NaN } }), /ratio is NaN/);
  await assert.rejects(ana.add("note", { expiresAt: new Date("soon") }), /expiresAt is Invalid Date/);
  await assert.rejects(all(ana.listMemories({ asOf: new Date("soon") })), sdk.InvalidArgument);
});

test("any id round-trips", async () => {
  const { ana } = await newWorkspace();
  for (const id of ["bot::room::7", "a/b", "x+y@example.test", "a b", "a.b", "a/close", "50%?#&", "%2e", "../é😀\\"]) {
    const user = ana.scoped({ userId: id });
    await user.add("hello there", { type: "message", runId: id });
    assert.deepEqual([(await user.getRun(id)).runId, (await user.closeRun(id, "success")).runId], [id, id]);
    const listed = await all(user.listMemories({ runId: id }));
    assert.deepEqual(listed.map((memory) => [memory.userId, memory.runId]), [[id, id]]);
  }
});

test("an id that a URL cannot carry is refused", async () => {
  const { ana } = await newWorkspace();
  await assert.rejects(ana.getRun(".."), { name: "InvalidArgument", detail: /runId cannot be "\.\."/ });
  await assert.rejects(ana.closeRun(".", "success"), /runId cannot be "\."/);
  await assert.rejects(ana.get(""), /id must not be empty/);
  await assert.rejects(all(ana.listMemories({ userId: "half \ud83d" })), /userId holds half a surrogate pair/);
});

test("the results of a delete", async () => {
  const { admin, ana } = await newWorkspace();
  const { id } = await ana.add("note");
  assert.equal((await ana.share(id, "workspace")).visibility, "workspace");
  const hold = await admin.createHold({ userId: "ana" });
  assert.deepEqual([await ana.delete(id, { userId: "ben" }), await ana.delete(id)], ["forbidden", "blocked"]);
  await admin.deleteHold(hold.id);
  assert.deepEqual([await ana.delete(id, { cascade: true }), await ana.delete(id)], ["deleted", "not_found"]);
});

test("errors are typed", async () => {
  const { ana } = await newWorkspace();
  const { id } = await ana.add("note");
  await assert.rejects(ana.add(""), { name: "InvalidArgument", status: 400, detail: /content/ });
  await assert.rejects(ana.share(id, "private"), { name: "Unprocessable", code: "not_wider" });
  await assert.rejects(ana.update(id, "other", { version: 7 }), { name: "Conflict", currentVersion: 1 });
  await assert.rejects(ana.get(id, { userId: "ben" }), sdk.NotFound);
  await assert.rejects(ana.consolidate(), sdk.Forbidden);
  await assert.rejects(new sdk.Memoranda({ apiKey: "wrong" }).createWorkspace("w"), sdk.Unauthenticated);
  // @ts-expect-error: the compiler knows the visibilities too
  await assert.rejects(ana.share(id, "everyone"), sdk.InvalidArgument);
});

test("a subject is never dropped or erased by accident", async () => {
  const { ana } = await newWorkspace();
  await ana.add("note");
  assert.throws(() => ana.scoped({ userId: undefined as never }), /userId is undefined/);
  assert.throws(() => ana.scoped({ user_id: "ben" } as never), /not user_id/);
  assert.equal((await ana.scoped({ userId: null }).add("for all")).visibility, "workspace");
  await assert.rejects(ana.erase(), sdk.MemorandaError);
  assert.equal((await ana.erase({ userId: "ana", dryRun: true })).count, 1);
});

test("a key is never shown", () => {
  assert.doesNotMatch(inspect(new sdk.Memoranda({ apiKey: "s3cret" }), { depth: null }), /s3cret/);
  assert.throws(() => new sdk.Memoranda({ apiKey: "s3cret\nmore" }), { detail: /^apiKey must be printable/ });
});

test("lists and the feed are iterators", async () => {
  const { ana } = await newWorkspace();
  const ids = (await ana.addBatch([1, 2, 3].map((n) => ({ content: `note ${n}` })))).map(({ id }) => id);
  assert.deepEqual((await all(ana.listMemories({ limit: 2 }))).map(({ id }) => id), ids);

  const stop = new AbortController();
  const [first] = await all(ana.listChanges());
  const tail = ana.tailChanges({ cursor: first!.seq, pollMs: 10, signal: stop.signal });
  for (const id of ids.slice(1)) assert.equal((await tail.next()).value.memoryId, id);
  const [next, later] = await Promise.all([tail.next(), ana.add("later")]);
  assert.equal(next.value.memoryId, later.id);
  const waiting = tail.next();
  stop.abort();
  await assert.rejects(waiting, { name: "AbortError" });
});

test("an export imports elsewhere, as objects and as text", async () => {
  const { admin, ana } = await newWorkspace();
  const contents = [1, 2].map((n) => `line\u2028${n} ${"é ".repeat(20_000)}`);
  await ana.addBatch(contents.map((content) => ({ content, metadata })));
  const lines = await all(ana.exportMemories());
  const target = (await newWorkspace()).admin;
  assert.equal((await target.importMemories([...lines.map(sdk.stringifyJson), ""])).imported, 2);
  assert.equal((await target.importMemories(admin.exportMemories({ scope: "all" }))).skipped, 2);
  const copies = await all(target.listMemories({ userId: "ana" }));
  assert.deepEqual(copies.map((copy) => [copy.content, copy.metadata]), contents.map((text) => [text, metadata]));
});

test("a long import goes in batches", async () => {
  const { admin, ana } = await newWorkspace();
  await ana.add("note");
  const [line] = await all(ana.exportMemories());
  assert.equal((await admin.importMemories(Array(501).fill(line))).skipped, 501);
  assert.equal((await admin.importMemories(Array(80).fill({ ...line, content: "é".repeat(30_000) }))).skipped, 80);
});

test("a delivery is verified", async (context) => {
  const { admin } = await newWorkspace();
  const deliveries = new EventEmitter();
  const url = await serve(context, async (request, response) => {
    deliveries.emit("one", await buffer(request), request.headers);
    response.end();
  });
  const secret = (await admin.createWebhook(url)).secret!;
  const [[body, headers], memory] = await Promise.all([once(deliveries, "one"), admin.add("note")]);
  assert.equal(sdk.verifyWebhook(secret, body, headers).data.memoryId, memory.id);
  assert.equal(sdk.verifyWebhook(secret, String(body), new Headers(headers)).type, "memory.create");
  assert.throws(() => sdk.verifyWebhook(secret, `${body} `, headers), sdk.WebhookVerificationError);
  assert.throws(() => sdk.verifyWebhook(secret, body, {}), sdk.WebhookVerificationError);
});
