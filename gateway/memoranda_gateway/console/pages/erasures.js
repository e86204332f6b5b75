import { api } from "../api.js";
import { go } from "../navigation.js";
import { session, workspaceScope } from "../session.js";
import { ask } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { button, checkbox, field, filters, input, labelled, select } from "../ui/forms.js";
import { paged, row } from "../ui/lists.js";
import { empty } from "../ui/states.js";
import { memoryCount, sentence, stored, time } from "../ui/text.js";
import { badge, facts, heading, idLink, notice } from "../ui/widgets.js";
import { holdsSection } from "./holds.js";

const TARGETS = { userId: "User", agentId: "Agent", applicationId: "Application", runId: "Run" };

const confirmErasure = ({ target, count }) =>
  ask({
    title: `Erase ${memoryCount(count)}?`,
    action: "Erase",
    kind: "danger",
    body: [
      facts({
        ...Object.fromEntries(Object.entries(TARGETS).map(([name, label]) => [label, stored(target[name])])),
        Where: target.wholeTenant ? "Every workspace" : "This workspace",
      }),
      !count && notice("warn", "No memory matches. Ids must be exact, in case and spacing too."),
      notice("bad", "This cannot be undone, not even by restoring a backup."),
      field("Type “erase” to confirm", input("confirmation", { required: true, pattern: "erase" })),
    ],
    async submit() {
      go(`/erasures/${(await createErasure(target)).id}`);
    },
  });

// The subject in the top bar is left out: only what the confirmation shows decides what is erased.
const createErasure = ({ wholeTenant, ...target }) =>
  api.post("/v1/erasures", { ...(!wholeTenant && workspaceScope()), ...target });

const startErasure = () =>
  ask({
    title: "Start an erasure",
    action: "Count what it covers",
    body: [
      h(
        "p",
        {},
        "It covers what was written with all of the fields that you fill in. Nothing is erased until you confirm.",
      ),
      h(
        "div",
        { class: "columns" },
        Object.entries(TARGETS).map(([name, label]) => field(label, input(name))),
      ),
      session.admin && checkbox("wholeTenant", "In every workspace of the tenant"),
    ],
    submit: async (target) => ({ target, count: (await createErasure({ ...target, dryRun: true })).count }),
    next: confirmErasure,
  });

const erasureRow = (erasure) =>
  row(
    idLink("erasures", erasure.id),
    time(erasure.createdAt),
    sentence(erasure.kind),
    badge(erasure.status),
    erasure.erased,
    erasure.attempts,
  );

async function ledger({ status, wholeTenant }) {
  return [
    filters(
      (values) => go("/erasures", values),
      field("Status", select("status", [["", "Any"], ...labelled(["pending", "complete", "dead"])], status)),
      checkbox("wholeTenant", "Every workspace", wholeTenant),
    ),
    await paged({
      path: "/v1/erasures",
      items: "erasures",
      fields: { ...(!wholeTenant && workspaceScope()), status },
      columns: ["Erasure", "Started", "Kind", "Status", "Erased", "Retries"],
      render: erasureRow,
      whenEmpty: empty("No erasures to show", "Each delete, expiry and erasure is listed here with its certificate."),
    }),
  ];
}

export async function erasuresPage({ query }) {
  return [
    heading(
      "Erasures",
      "Remove what a subject wrote, and get a certificate of where it was looked for.",
      button("Start an erasure", startErasure, "primary"),
    ),
    session.admin
      ? await Promise.all([ledger(Object.fromEntries(query)), holdsSection()])
      : empty("Only an admin can list erasures", "A key with delete can still start one and read its certificate."),
  ];
}
