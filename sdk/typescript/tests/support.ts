/** These tests run against the installed package and the stack that MEMORANDA_URL and MEMORANDA_API_KEY name. */
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";

import { Memoranda } from "@memoranda/sdk";

export async function newWorkspace() {
  const workspaceId = (await new Memoranda().createWorkspace("sdk tests")).id;
  const admin = new Memoranda({ workspaceId });
  const { key } = await admin.createKey("app", ["read", "write", "delete", "share"], { workspaceId });
  return { workspaceId, admin, ana: new Memoranda({ apiKey: key ?? "", workspaceId, userId: "ana" }) };
}

export async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}

/** The URL of a server that lasts as long as the test. */
export async function serve(context: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
