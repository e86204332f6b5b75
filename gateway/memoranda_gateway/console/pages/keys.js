import { allPages, api } from "../api.js";
import { refresh } from "../navigation.js";
import { SUBJECT_FIELDS, session } from "../session.js";
import { ask, showSecret } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { button, checkboxes, field, input, select } from "../ui/forms.js";
import { paged, row } from "../ui/lists.js";
import { empty } from "../ui/states.js";
import { instantOf, stored, time } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { badge, chips, facts, heading } from "../ui/widgets.js";
import { subjectLabels } from "./memory/parts.js";

const CAPABILITIES = ["read", "write", "delete", "share", "promote", "curate", "admin"];

const create = (workspaceNames) =>
  ask({
    title: "Create a key",
    action: "Create",
    body: [
      field("Name", input("name", { required: true })),
      checkboxes("Capabilities", "capabilities", CAPABILITIES, ["read", "write"]),
      h(
        "div",
        { class: "columns" },
        field("Workspace", select("workspaceId", [["", "Any"], ...workspaceNames], session.workspaceId)),
        Object.entries(SUBJECT_FIELDS).map(([name, label]) => field(label, input(name, { placeholder: "Any" }))),
        field("Expires", input("expiresAt", { type: "datetime-local" })),
        field("Requests a minute", input("requestsPerMinute", { type: "number", min: 1, placeholder: "No limit" })),
      ),
      h("small", {}, "A key acts only for what it is bound to. An admin key cannot be bound."),
    ],
    async submit({ expiresAt, requestsPerMinute, ...values }) {
      const limits = {
        expiresAt: instantOf(expiresAt),
        requestsPerMinute: requestsPerMinute && Number(requestsPerMinute),
      };
      showSecret("Your new key", (await api.post("/v1/keys", { ...values, ...limits })).key);
      refresh();
    },
  });

const revoke = (key) =>
  ask({
    title: "Revoke this key?",
    action: "Revoke",
    kind: "danger",
    body: [
      facts({ Name: stored(key.name), Created: time(key.createdAt) }),
      h("p", {}, "It stops working within 5 seconds, for good. If you signed in with it, you will be signed out."),
    ],
    async submit() {
      await api.delete(`/v1/keys/${key.id}`);
      toast("Revoked");
      refresh();
    },
  });

const keyRow = (key, workspaceNames) =>
  row(
    h("strong", {}, stored(key.name)),
    chips(key.capabilities.map((name) => badge(name, name === "admin" ? "accent" : ""))),
    chips(
      key.workspaceId ? stored(workspaceNames.get(key.workspaceId) ?? key.workspaceId) : "Any workspace",
      subjectLabels(key),
    ),
    chips(
      key.expiresAt && (new Date(key.expiresAt) < new Date() ? badge("expired") : ["until ", time(key.expiresAt)]),
      key.requestsPerMinute && badge(`${key.requestsPerMinute} a minute`),
    ),
    time(key.createdAt),
    button("Revoke", () => revoke(key), "wary"),
  );

export async function keysPage() {
  const workspaceNames = new Map((await allPages("/v1/workspaces", "workspaces")).map(({ id, name }) => [id, name]));
  return [
    heading(
      "Keys",
      "Every key of the tenant. Only their hashes are stored.",
      button("Create a key", () => create(workspaceNames), "primary"),
    ),
    await paged({
      path: "/v1/keys",
      items: "keys",
      columns: ["Name", "Capabilities", "Bound to", "Limits", "Created", ""],
      render: (key) => keyRow(key, workspaceNames),
      whenEmpty: empty("No keys", "Create one for each application."),
    }),
  ];
}
