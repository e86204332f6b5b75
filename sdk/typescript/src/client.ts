/** The client: the generated operations, and those that take more than one call. */
import { type Call, type CallOptions, SCOPE, type Scope, WORKSPACE } from "./calls.js";
import { Forbidden, fromProblem, invalid, MemorandaError, NotFound, RateLimited, Unavailable } from "./errors.js";
import type * as models from "./generated/models.js";
import { Operations } from "./generated/operations.js";
import { stringifyJson } from "./json.js";
import { type ClientOptions, Transport } from "./transport.js";
import { sleep } from "./waiting.js";

const IMPORT_LINES = 500;
const IMPORT_BYTES = 3 * 1024 * 1024;

export type DeleteResult = "deleted" | "pending" | "blocked" | "not_found" | "forbidden";

export type DeleteOptions = Omit<models.DeleteMemoryRequest, "cascade"> &
  CallOptions & {
    /** `true` flags what derives from the memory stale; `"erase"` erases that too, where the caller could. */
    cascade?: boolean | "erase";
  };

export type TailOptions = models.ListChangesRequest &
  CallOptions & {
    /** The pause after the feed's end or an outage. Default 500. */
    pollMs?: number;
  };

type Line = models.ExportedMemoryInput | string;

/** A key, and the workspace and subject that its calls name unless they name others. */
export class Memoranda extends Operations {
  constructor(options: ClientOptions = {}) {
    super(new Transport(options));
  }

  /** A client with another `workspaceId`, `applicationId`, `agentId` or `userId`. `null` drops a field. */
  scoped(scope: Scope): Memoranda {
    for (const [name, value] of Object.entries(scope)) {
      if (!SCOPE.some((field) => field === name)) throw invalid(`scoped() takes ${SCOPE.join(", ")}, not ${name}`);
      // A user's id that is missing by mistake would make what is written visible to the whole workspace.
      if (value === undefined) throw invalid(`${name} is undefined; pass null to drop it`);
    }
    return new Memoranda(this.transport.optionsWith(scope));
  }

  /**
   * Erase a memory and its copies. `pending` means that the erasure is recorded, and the server will finish it.
   * If an outage outlasts the retries, a `pending` memory can be read until the server has got to it.
   */
  async delete(id: string, options: DeleteOptions = {}): Promise<DeleteResult> {
    const call: Call = { verb: "DELETE", path: "/v1/memory/{id}", ids: { id }, options, inherits: SCOPE };
    try {
      return (await this.transport.send(call)).status === 202 ? "pending" : "deleted";
    } catch (error) {
      if (error instanceof NotFound) {
        return error.retried && (await this.#wasErased(id, options)) ? "deleted" : "not_found";
      }
      if (error instanceof Forbidden) return "forbidden";
      if (error instanceof MemorandaError && error.code === "blocked") return "blocked";
      if (error instanceof MemorandaError && error.code === "erasure_recorded") return "pending";
      throw error;
    }
  }

  /** Every change after `cursor`, for ever, waiting out outages. To resume, pass the last `seq` handled. */
  async *tailChanges({ cursor, pollMs = 500, ...options }: TailOptions = {}): AsyncGenerator<models.Change, never> {
    for (;;) {
      try {
        for await (const change of this.listChanges({ limit: 500, ...options, cursor })) {
          cursor = change.seq;
          yield change;
        }
      } catch (error) {
        if (!(error instanceof Unavailable || error instanceof RateLimited)) throw error;
      }
      await sleep(pollMs, options.signal);
    }
  }

  /** All that the subject owns, or with `scope: "all"` the workspace, as the lines that `importMemories` takes. */
  async *exportMemories(
    options: models.ExportMemoriesRequest & CallOptions = {},
  ): AsyncGenerator<models.ExportedMemory, void> {
    const call: Call = { verb: "GET", path: "/v1/export", options, inherits: SCOPE };
    for await (const line of this.transport.lines<models.ExportedMemory | { error: models.Problem }>(call)) {
      if ("error" in line) throw fromProblem(line.error);
      yield line;
    }
  }

  /** Import an export's lines, as objects or as text, in batches. It is safe to run again. */
  async importMemories(
    lines: (Iterable<Line> | AsyncIterable<Line>) & object,
    options: Pick<Scope, "workspaceId"> & CallOptions = {},
  ): Promise<models.ImportMemoriesResponse> {
    const call: Call = { verb: "POST", path: "/v1/import", options, inherits: WORKSPACE, idempotent: true };
    const total: models.ImportMemoriesResponse = { imported: 0, skipped: 0, withheld: 0, newIds: {} };
    for await (const batch of batches(lines)) {
      const counts = await this.transport.json<models.ImportMemoriesResponse>({ ...call, lines: batch });
      for (const name of ["imported", "skipped", "withheld"] as const) total[name] += counts[name];
      Object.assign(total.newIds, counts.newIds);
    }
    return total;
  }

  /** After a lost reply, a repeated delete finds nothing because the first one worked. */
  async #wasErased(id: string, { cascade, ...options }: DeleteOptions): Promise<boolean> {
    try {
      return (await this.getMemoryErasure(id, options)).status !== "none";
    } catch (error) {
      if (error instanceof Forbidden || error instanceof NotFound) return false;
      throw error;
    }
  }
}

async function* batches(lines: Iterable<Line> | AsyncIterable<Line>): AsyncGenerator<string[], void> {
  const encoder = new TextEncoder();
  let batch: string[] = [];
  let size = 0;
  for await (const line of lines) {
    const text = typeof line === "string" ? line.trim() : stringifyJson(line);
    if (!text) continue;
    const { length } = encoder.encode(text);
    if (batch.length === IMPORT_LINES || (batch.length && size + length > IMPORT_BYTES)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(text);
    size += length;
  }
  if (batch.length) yield batch;
}
