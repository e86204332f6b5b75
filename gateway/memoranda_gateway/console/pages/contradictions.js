import { api } from "../api.js";
import { refresh } from "../navigation.js";
import { subjectScope, workspaceScope } from "../session.js";
import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { paged } from "../ui/lists.js";
import { empty } from "../ui/states.js";
import { counted, score, stored, time } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { facts, heading } from "../ui/widgets.js";
import { change } from "./memory/actions.js";
import { contentOf, sideTexts, summaryOf } from "./memory/parts.js";

const WORD = /([\p{L}\p{M}\p{N}]+)/u;

/** The content, with the words marked that the other side lacks. */
function difference(memory, other) {
  if (memory.content === null || other.content === null) return contentOf(memory);
  const shared = new Set(other.content.toLowerCase().split(WORD));
  return stored(
    memory.content
      .split(WORD)
      .map((part, at) => (at % 2 && !shared.has(part.toLowerCase()) ? h("ins", {}, part) : part)),
  );
}

const side = (memory, other) =>
  h(
    "section",
    { class: "claim stack" },
    h("a", { href: `#/memories/${memory.id}` }, difference(memory, other)),
    facts({ ...sideTexts(memory), Confidence: memory.confidence !== other.confidence && score(memory.confidence) }),
    summaryOf(memory),
    button("Keep this one", () =>
      change(other, "supersede", "Resolved. The other memory is superseded.", { supersededBy: memory.id }),
    ),
  );

async function dismiss(id) {
  await api.post(`/v1/contradictions/${id}/dismiss`, subjectScope());
  toast("Dismissed. Both memories stand.");
  refresh();
}

async function pair({ id, memories, createdAt }) {
  // A link has only an excerpt, and the difference may lie beyond it.
  const [earlier, later] = await Promise.all(memories.map((link) => api.get(`/v1/memory/${link.id}`, subjectScope())));
  return h(
    "article",
    { class: "card stack" },
    h("div", { class: "columns wide" }, side(earlier, later), side(later, earlier)),
    h(
      "div",
      { class: "actions" },
      h("span", { class: "muted" }, "Found ", time(createdAt)),
      button("Dismiss: both hold", () => dismiss(id), "push"),
    ),
  );
}

async function consolidate() {
  const { merged, superseded, contradictions } = await api.post("/v1/memory/consolidate", workspaceScope());
  toast(`${counted(contradictions, "new contradiction")}, ${merged} merged, ${superseded} superseded`);
  refresh();
}

export async function contradictionsPage() {
  return [
    heading(
      "Contradictions",
      "Pairs that cannot both be right. Keeping one supersedes the other, which you can restore later.",
      button("Consolidate now", consolidate),
    ),
    await paged({
      path: "/v1/contradictions",
      items: "contradictions",
      fields: { ...subjectScope(), limit: 10 },
      render: pair,
      whenEmpty: empty("No open contradictions", "Consolidation looks for them in the background."),
    }),
  ];
}
