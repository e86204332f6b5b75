/** Checking that a webhook's delivery came from your Memoranda. */
import { Webhook } from "standardwebhooks";

import type { Change, ChangeAction } from "./generated/models.js";

export { WebhookVerificationError } from "standardwebhooks";

export interface WebhookEvent {
  type: `memory.${ChangeAction}`;
  timestamp: string;
  data: Change;
}

/** Pass the body exactly as it arrived. An event may come twice: `data.id` tells repeats apart. */
export function verifyWebhook(
  secret: string,
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
): WebhookEvent {
  const entries = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  const signed = Object.fromEntries(entries.map(([name, value]) => [name, String(value ?? "")]));
  return new Webhook(secret).verify(body, signed) as WebhookEvent;
}
