/** Waits that an AbortSignal or a time-out can end. */
import { fromNetwork } from "./errors.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1; // a longer one fires at once

/** One request and its reply. The time-out runs only while waiting for the network, so a slow reader is not cut off. */
export class Exchange {
  readonly #controller = new AbortController();

  constructor(
    private readonly host: string,
    private readonly timeoutMs: number,
    private readonly signal?: AbortSignal,
  ) {}

  async wait<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.signal?.throwIfAborted();
    const expire = () => this.#controller.abort(new DOMException(`no reply in ${this.timeoutMs} ms`, "TimeoutError"));
    const timer = setTimeout(expire, Math.min(this.timeoutMs, LONGEST_TIMER_MS));
    this.signal?.addEventListener("abort", this.close);
    try {
      return await work(this.#controller.signal);
    } catch (cause) {
      this.signal?.throwIfAborted();
      throw fromNetwork(cause, this.host);
    } finally {
      clearTimeout(timer);
      this.signal?.removeEventListener("abort", this.close);
    }
  }

  readonly close = (): void => this.#controller.abort();
}

export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}
