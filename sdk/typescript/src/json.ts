/** JSON that keeps every digit of an integer, as the service does in `metadata`. */
import { isInteger, parse, stringify } from "lossless-json";

import { invalid } from "./errors.js";

/** Like `JSON.parse`, but an integer past 2^53 becomes a `bigint`. */
export function parseJson(text: string): unknown {
  // The built-in parser is faster, and is exact for numbers of up to 15 digits.
  if (!/[:,[]\s*-?\d{16}|^\s*-?\d{16}/.test(text)) return JSON.parse(text);
  return parse(text, null, (digits) => {
    const number = Number(digits);
    return isInteger(digits) && !Number.isSafeInteger(number) ? BigInt(digits) : number;
  });
}

/** Like `JSON.stringify`, but it writes a `bigint`, and refuses what would silently turn into `null`. */
export function stringifyJson(value: object): string {
  const text = stringify(value, refuseNonFinite) as string;
  // Node's line reader also breaks at these two.
  return text.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

function refuseNonFinite(name: string, value: unknown): unknown {
  const numeric = typeof value === "number" || value instanceof Date;
  if (numeric && !Number.isFinite(Number(value))) throw invalid(`${name} is ${value}, which JSON cannot hold`);
  return value;
}
