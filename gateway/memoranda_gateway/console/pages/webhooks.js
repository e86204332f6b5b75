import { api } from "../api.js";
import { refresh } from "../navigation.js";
import { workspaceScope } from "../session.js";
import { ask, showSecret } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { button, checkboxes, field, input, select } from "../ui/forms.js";
import { paged, row } from "../ui/lists.js";
import { empty } from "../ui/states.js";
import { stored, time } from "../ui/text.js";
import { back, badge, chips, heading } from "../ui/widgets.js";
import { ACTIONS } from "./feed.js";

const OVERLAPS = [
  ["86400", "For a day"],
  ["604800", "For a week"],
  ["0", "No longer"],
];

async function issueSecret(path, fields) {
  showSecret("The signing secret", (await api.post(path, { ...workspaceScope(), ...fields })).secret);
  refresh();
}

const create = () =>
  ask({
    title: "Add a webhook",
    action: "Add",
    body: [
      field("URL", input("url", { type: "url", required: true, placeholder: "https://" })),
      checkboxes("Actions (all, if none is ticked)", "actions", ACTIONS),
    ],
    submit: (values) => issueSecret("/v1/webhooks", values),
  });

const rotate = (webhook) =>
  ask({
    title: "Rotate the secret",
    action: "Rotate",
    body: field("The old secret also signs", select("overlap", OVERLAPS)),
    submit: ({ overlap }) => issueSecret(`/v1/webhooks/${webhook.id}/rotate`, { overlapSeconds: Number(overlap) }),
  });

const remove = (webhook) =>
  ask({
    title: "Remove this webhook?",
    action: "Remove",
    kind: "danger",
    body: [h("code", {}, stored(webhook.url)), h("p", {}, "Its log and its pending deliveries go with it.")],
    submit: () => api.delete(`/v1/webhooks/${webhook.id}`, workspaceScope()).then(refresh),
  });

const webhookRow = (webhook) =>
  row(
    h("code", {}, stored(webhook.url)),
    webhook.actions.length ? chips(webhook.actions.map((action) => badge(action))) : "All",
    badge(webhook.disabled ? "disabled" : "active"),
    h(
      "div",
      { class: "actions end" },
      h("a", { href: `#/webhooks/${webhook.id}` }, "Deliveries"),
      button("Rotate secret", () => rotate(webhook)),
      button("Remove", () => remove(webhook), "wary"),
    ),
  );

export async function webhooksPage() {
  return [
    heading(
      "Webhooks",
      "Endpoints that are sent this workspace’s changes, signed to Standard Webhooks.",
      button("Add a webhook", create, "primary"),
    ),
    await paged({
      path: "/v1/webhooks",
      items: "webhooks",
      fields: workspaceScope(),
      columns: ["URL", "Actions", "Status", ""],
      render: webhookRow,
      whenEmpty: empty("No webhooks", "Add one to tell another system when a memory changes."),
    }),
  ];
}

const deliveryRow = (delivery) =>
  row(
    time(delivery.createdAt, { seconds: true }),
    h("code", {}, delivery.id),
    badge(delivery.status),
    delivery.attempts,
    chips(delivery.lastStatusCode && badge(String(delivery.lastStatusCode)), stored(delivery.lastError)),
    time(delivery.nextAttemptAt, { seconds: true }),
  );

export async function deliveriesPage({ id }) {
  return [
    back("#/webhooks", "Webhooks"),
    heading("Deliveries", "Oldest first.", button("Refresh", refresh)),
    await paged({
      path: `/v1/webhooks/${id}/deliveries`,
      items: "deliveries",
      fields: { ...workspaceScope(), limit: 200 },
      columns: ["Queued", "Change", "Status", "Attempts", "Last answer", "Next attempt"],
      render: deliveryRow,
      whenEmpty: empty("Nothing was sent yet", "The workspace’s next change will be."),
    }),
  ];
}
