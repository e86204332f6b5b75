// The pieces of a memory that several pages show.

import { SUBJECT_FIELDS, session, subjectScope, viewAs } from "../../session.js";
import { h } from "../../ui/dom.js";
import { button } from "../../ui/forms.js";
import { revealed, stored, time } from "../../ui/text.js";
import { toast } from "../../ui/toast.js";
import { badge, chips, pair } from "../../ui/widgets.js";

export const TYPES = [
  "fact",
  "preference",
  "decision",
  "correction",
  "convention",
  "procedure",
  "abstraction",
  "message",
];
export const VISIBILITIES = ["private", "agent", "user", "workspace", "tenant"];

/** Only an admin who names no workspace may change a tenant-wide memory. */
export const scopeToChange = (memory) => (memory.visibility === "tenant" && session.admin ? {} : subjectScope());

/** What failed screening is shown as a model would read it. */
export const textOf = (memory) => (memory.state === "active" ? stored : revealed);

export const contentOf = (memory) =>
  memory.content === null
    ? h("em", { class: "muted" }, "Withheld: only a key with curate may read this.")
    : textOf(memory)(memory.content);

export const subjectLabels = (owner) =>
  Object.entries(SUBJECT_FIELDS).map(([name, label]) => owner[name] && pair(label.toLowerCase(), stored(owner[name])));

export function ownerButton(owner) {
  const labels = subjectLabels(owner);
  if (!labels.some(Boolean)) return null;
  const element = button(labels, () => viewAs(owner), "owner");
  element.title = "View as this subject";
  return element;
}

export const summaryOf = (memory) =>
  chips(
    badge(memory.type, "accent"),
    memory.state !== "active" && badge(memory.state),
    memory.supersededBy && badge("superseded"),
    memory.reviewState && badge(memory.reviewState),
    h(
      "span",
      { class: "badge", title: "Visibility" },
      memory.visibility === "private" ? "private" : `visible to ${memory.visibility}`,
    ),
    ownerButton(memory),
    memory.speaker && pair("said by", textOf(memory)(memory.speaker)),
    memory.tags.map((tag) => h("span", { class: "tag" }, textOf(memory)(`#${tag}`))),
    h("span", { class: "muted push" }, "from ", time(memory.validFrom)),
  );

/** The fields beside the content that a model may also read. */
export const sideTexts = (memory) => ({
  Speaker: textOf(memory)(memory.speaker),
  Source: textOf(memory)(memory.sourceRef),
  Metadata:
    Object.keys(memory.metadata ?? {}).length > 0 &&
    h("code", { class: "metadata" }, textOf(memory)(JSON.stringify(memory.metadata, null, 2))),
});

export function reportWrite({ state, redactions, deduplicated }) {
  if (redactions.length) toast(`Credentials were removed: ${redactions.join(", ")}`, "warn");
  if (state === "quarantined") toast("Screening sent it to quarantine", "warn");
  else toast(deduplicated ? "That memory already exists" : "Saved");
}
