// What can be done to one memory. The server decides what the key may do, and its refusal is shown as it comes.

import { api } from "../../api.js";
import { go, refresh } from "../../navigation.js";
import { ask } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { button, field, labelled, select } from "../../ui/forms.js";
import { memoryCount } from "../../ui/text.js";
import { toast } from "../../ui/toast.js";
import { VISIBILITIES, reportWrite, scopeToChange } from "./parts.js";

export async function change(memory, verb, done, fields = {}) {
  await api.post(`/v1/memory/${memory.id}/${verb}`, { ...scopeToChange(memory), ...fields });
  toast(done);
  refresh();
}

const edit = (memory) =>
  ask({
    title: "Edit this memory",
    action: "Save",
    body: field(
      "Content",
      h("textarea", { name: "content", rows: 6, required: true, dir: "auto" }, memory.content),
      "The earlier text stays in its history.",
    ),
    async submit({ content }) {
      reportWrite(
        await api.put(`/v1/memory/${memory.id}`, { ...scopeToChange(memory), content, version: memory.version }),
      );
      refresh();
    },
  });

function widerLevels(memory) {
  const lacksOwner = { agent: !memory.agentId, user: !memory.userId };
  return VISIBILITIES.slice(VISIBILITIES.indexOf(memory.visibility) + 1).filter((level) => !lacksOwner[level]);
}

const share = (memory) =>
  ask({
    title: "Share this memory",
    action: "Share",
    body: field(
      "Visible to",
      select("visibility", labelled(widerLevels(memory))),
      "Sharing only widens, and cannot be undone.",
    ),
    submit: (values) => change(memory, "share", "Shared", values),
  });

const CASCADES = [
  ["true", "Flag them as stale"],
  ["erase", "Erase them too"],
  ["false", "Leave them alone"],
];

const erase = (memory, dependents) =>
  ask({
    title: "Delete this memory?",
    action: "Delete",
    kind: "danger",
    body: [
      h("p", {}, "Its text, history and copies are erased. Restoring a backup will not bring them back."),
      dependents > 0 && field(`Derived from it: ${memoryCount(dependents)}`, select("cascade", CASCADES)),
    ],
    async submit({ cascade }) {
      const pending = await api.delete(`/v1/memory/${memory.id}`, { ...scopeToChange(memory), cascade });
      toast(pending ? "Deleted. Its copies are still being cleaned up." : "Deleted");
      go("/memories");
    },
  });

const VERDICTS = {
  release: {
    action: "Release",
    done: "Released",
    kind: "primary",
    effect: "Agents will recall it, and may act on what it says.",
  },
  reject: {
    action: "Reject",
    done: "Rejected",
    kind: "danger",
    effect: "It is kept for the record, and never recalled.",
  },
};

export const reviewButtons = (memory) =>
  Object.entries(VERDICTS).map(([verdict, { action, done, kind, effect }]) =>
    button(action, () =>
      ask({
        title: `${action} this memory?`,
        action,
        kind,
        body: h("p", {}, effect),
        submit: () => change(memory, "review", done, { action: verdict }),
      }),
    ),
  );

export function actionsOn({ memory, dependents }) {
  const active = memory.state === "active";
  return [
    memory.state === "quarantined" && reviewButtons(memory),
    memory.reviewState && button("Confirm", () => change(memory, "confirm", "Confirmed"), "primary"),
    memory.supersededBy && button("Restore", () => change(memory, "restore", "Restored")),
    active && button("Edit", () => edit(memory)),
    active && widerLevels(memory).length > 0 && button("Share", () => share(memory)),
    button("Delete", () => erase(memory, dependents.count), "wary"),
  ];
}
