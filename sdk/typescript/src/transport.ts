/** Sending calls, with safe retries. */
import { type Call, encode, headerValue, type Scope, waitBeforeRetry } from "./calls.js";
import { fromResponse, invalid, MemorandaError, Unauthenticated } from "./errors.js";
import { parseJson } from "./json.js";
import { Exchange, sleep } from "./waiting.js";

export interface ClientOptions extends Scope {
  /** Default: MEMORANDA_URL, else http://127.0.0.1:8080. */
  url?: string;
  /** Default: MEMORANDA_API_KEY. */
  apiKey?: string;
  /** Default: MEMORANDA_WORKSPACE_ID. `null` names none. */
  workspaceId?: string | null;
  /** How long one attempt may take, or an export may be silent. Default 120,000. */
  timeoutMs?: number;
  /** Default 4. */
  maxRetries?: number;
  /** Replaces the global `fetch`, for a proxy or for tracing. */
  fetch?: typeof fetch;
}

interface Page {
  nextCursor: string | null;
  hasMore: boolean;
}

type Reader<Reply> = (response: Response, exchange: Exchange) => Promise<Reply>;

export class Transport {
  readonly #options: ClientOptions;
  readonly #url: string;
  readonly #authorization: string;

  constructor(options: ClientOptions) {
    const environment = (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env;
    const apiKey = options.apiKey ?? environment?.MEMORANDA_API_KEY;
    if (!apiKey) throw new Unauthenticated("unauthenticated", "pass apiKey, or set MEMORANDA_API_KEY");
    const url = options.url ?? (environment?.MEMORANDA_URL || "http://127.0.0.1:8080");
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw invalid("url must be like http://host:8080");
    const { workspaceId = environment?.MEMORANDA_WORKSPACE_ID || null } = options;
    this.#options = { ...options, url, apiKey, workspaceId };
    this.#url = url.replace(/\/+$/, "");
    this.#authorization = `Bearer ${headerValue("apiKey", apiKey.trim())}`;
  }

  /** The options of a client like this one, in another scope. */
  optionsWith(scope: Scope): ClientOptions {
    return { ...this.#options, ...scope };
  }

  send(call: Call): Promise<{ status: number; text: string }> {
    return this.#retrying(call, async (response) => ({ status: response.status, text: await response.text() }));
  }

  async json<Reply>(call: Call): Promise<Reply> {
    return parseJson((await this.send(call)).text) as Reply;
  }

  async *pages<Reply extends Page, Item>(call: Call, items: (page: Reply) => Item[]): AsyncGenerator<Item, void> {
    for (;;) {
      const page = await this.json<Reply>(call);
      for (const item of items(page)) {
        call.options.signal?.throwIfAborted();
        yield item;
      }
      if (!page.hasMore) return;
      call = { ...call, options: { ...call.options, cursor: page.nextCursor } };
    }
  }

  /** The values of a reply in JSON Lines, as they arrive. */
  async *lines<Line>(call: Call): AsyncGenerator<Line, void> {
    const { body, exchange } = await this.#retrying(call, async ({ body }, exchange) => ({ body, exchange }));
    if (!body) return;
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    try {
      for (let rest = "", done = false; !done; ) {
        const chunk = await exchange.wait(() => reader.read());
        const lines = (rest + (chunk.value ?? "\n")).split("\n");
        [rest, done] = [lines.pop() ?? "", chunk.done];
        for (const line of lines.filter(Boolean)) {
          call.options.signal?.throwIfAborted();
          yield parseJson(line) as Line;
        }
      }
    } finally {
      exchange.close();
    }
  }

  async #retrying<Reply>(call: Call, read: Reader<Reply>): Promise<Reply> {
    const request = encode(call, this.#options); // once, so that each attempt has the same idempotency key
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#attempt(call, request, read);
      } catch (error) {
        if (!(error instanceof MemorandaError)) throw error;
        error.retried = attempt > 0;
        const wait = waitBeforeRetry(call, error, attempt);
        if (wait === undefined || attempt >= (this.#options.maxRetries ?? 4)) throw error;
        await sleep(wait, call.options.signal);
      }
    }
  }

  async #attempt<Reply>(call: Call, request: ReturnType<typeof encode>, read: Reader<Reply>): Promise<Reply> {
    const { fetch = globalThis.fetch, timeoutMs = 120_000 } = this.#options;
    const url = new URL(this.#url + request.target);
    const headers = { ...request.headers, Authorization: this.#authorization };
    const exchange = new Exchange(url.host, call.options.timeoutMs ?? timeoutMs, call.options.signal);
    const outcome = await exchange.wait(async (signal) => {
      // Following a redirect could turn a write into a GET that succeeds.
      const response = await fetch(url, { method: call.verb, headers, body: request.body, redirect: "manual", signal });
      return response.ok ? read(response, exchange) : fromResponse(response, await response.text());
    });
    if (outcome instanceof MemorandaError) throw outcome;
    return outcome;
  }
}
