import { go } from "../navigation.js";
import { hasSubject, listingScope, session } from "../session.js";
import { h } from "../ui/dom.js";
import { field, filters, select } from "../ui/forms.js";
import { paged } from "../ui/lists.js";
import { empty } from "../ui/states.js";
import { badge, chips, facts, heading } from "../ui/widgets.js";
import { reviewButtons } from "./memory/actions.js";
import { contentOf, sideTexts, summaryOf } from "./memory/parts.js";

const STATES = [
  ["quarantined", "Awaiting review"],
  ["rejected", "Rejected"],
];

const heldMemory = (memory) =>
  h(
    "article",
    { class: "card stack" },
    chips(
      h("strong", {}, "Screening found"),
      memory.quarantineReasons.map((reason) => badge(reason, "bad")),
    ),
    h("blockquote", {}, contentOf(memory)),
    facts(sideTexts(memory)),
    summaryOf(memory),
    h(
      "div",
      { class: "actions" },
      memory.state === "quarantined" && reviewButtons(memory),
      h("a", { class: "push", href: `#/memories/${memory.id}` }, "Details"),
    ),
  );

function whyEmpty() {
  if (!session.curator) return "This key sees only a part of the queue. A key with curate and no subject sees all.";
  if (hasSubject()) return "This is one subject’s view. Clear it to see more.";
  return "What screening holds back will appear here.";
}

export async function quarantinePage({ query }) {
  const state = query.get("state") ?? "quarantined";
  return [
    heading(
      "Quarantine",
      "Writes that look like instructions planted for a model. No agent recalls them unless you release them.",
    ),
    filters((values) => go("/quarantine", values), field("Show", select("state", STATES, state))),
    await paged({
      path: "/v1/memory",
      items: "memories",
      fields: { ...listingScope(), state, includeSuperseded: true },
      render: heldMemory,
      whenEmpty: empty(state === "rejected" ? "Nothing was rejected" : "Nothing to review", whyEmpty()),
    }),
  ];
}
