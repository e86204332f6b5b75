import { api } from "../api.js";
import { go } from "../navigation.js";
import { listingScope, reachesAll, remember, subjectScope } from "../session.js";
import { h } from "../ui/dom.js";
import { button, checkbox, field, filters, input, labelled, select } from "../ui/forms.js";
import { paged } from "../ui/lists.js";
import { empty, failure } from "../ui/states.js";
import { commaSeparated, counted, instantOf, score } from "../ui/text.js";
import { chips, heading, notice } from "../ui/widgets.js";
import { addMemory } from "./memory/add.js";
import { TYPES, contentOf, ownerButton, summaryOf } from "./memory/parts.js";

const MOST_RESULTS = 50;
const SUGGESTED_USERS = 8;

const memoryRow = (memory, relevance) =>
  h(
    "article",
    { class: "card memory" },
    h(
      "a",
      { href: `#/memories/${memory.id}` },
      contentOf(memory),
      relevance !== undefined && h("span", { class: "id muted", title: "Relevance" }, score(relevance)),
    ),
    summaryOf(memory),
  );

const commonFields = ({ runId, includeSuperseded, asOf }) => ({
  runId,
  includeSuperseded: Boolean(includeSuperseded),
  asOf: instantOf(asOf),
});

const browse = (chosen) =>
  paged({
    path: "/v1/memory",
    items: "memories",
    fields: {
      ...listingScope(),
      ...commonFields(chosen),
      type: chosen.type,
      tag: commaSeparated(chosen.tags),
      reviewState: chosen.reviewState,
    },
    render: memoryRow,
    whenEmpty: Object.keys(chosen).length
      ? empty("No memory matches these filters", h("a", { href: "#/memories" }, "Clear the filters"))
      : empty(
          "No memories here yet",
          "Add one, or look in another workspace or as another subject. ",
          h("code", {}, "memoranda demo"),
          " makes a workspace with a short story.",
        ),
  });

/** A curator lists everyone's memories but searches as nobody, which would otherwise look like a fault. */
async function searchAsHint() {
  const { memories } = await api.get("/v1/memory", listingScope());
  const users = [...new Set(memories.map((memory) => memory.userId).filter(Boolean))].slice(0, SUGGESTED_USERS);
  return notice(
    "info",
    chips(
      "With no subject, search finds only what is shared. View as a user to search theirs.",
      users.map((userId) => ownerButton({ userId })),
    ),
  );
}

async function search(chosen) {
  const [reply, hint] = await Promise.all([
    api.post("/v1/memory/search", {
      ...subjectScope(),
      ...commonFields(chosen),
      query: chosen.q,
      types: chosen.type && [chosen.type],
      tags: commaSeparated(chosen.tags),
      limit: MOST_RESULTS,
    }),
    reachesAll() && searchAsHint(),
  ]);
  const results = reply.results.filter(({ memory }) => !chosen.reviewState || memory.reviewState);
  if (!results.length) return [hint, empty("Nothing relevant", "Try other words, fewer filters or another subject.")];
  return [
    hint,
    h("p", { class: "muted" }, `${counted(results.length, "result")}, best first`),
    h(
      "div",
      { class: "stack tight" },
      results.map((result) => memoryRow(result.memory, result.score)),
    ),
  ];
}

export async function memoriesPage({ query }) {
  const chosen = Object.fromEntries([...query].filter(([, value]) => value.trim()));
  remember({ lastListing: chosen });
  const apply = (values) => go("/memories", values);
  return [
    heading(
      "Memories",
      reachesAll() && !chosen.q ? "All of this workspace, in the order written." : "What this subject can recall.",
      button("Add memory", addMemory, "primary"),
    ),
    filters(
      apply,
      h(
        "div",
        { class: "search" },
        input("q", {
          type: "search",
          value: chosen.q,
          placeholder: "Ask as an agent would…",
          "aria-label": "Search memories",
        }),
        h("button", {}, "Search"),
      ),
      field("Type", select("type", [["", "Any"], ...labelled(TYPES)], chosen.type)),
      field("Tags", input("tags", { value: chosen.tags })),
      field("Run", input("runId", { value: chosen.runId })),
      field("Valid as of", input("asOf", { type: "datetime-local", value: chosen.asOf })),
      checkbox("includeSuperseded", "With superseded", chosen.includeSuperseded),
      checkbox("reviewState", "Only stale", chosen.reviewState, "stale"),
    ),
    await (chosen.q ? search : browse)(chosen).catch((error) => failure(error, () => apply(chosen))),
  ];
}
