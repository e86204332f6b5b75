import { api } from "../../api.js";
import { address } from "../../navigation.js";
import { session, subjectScope } from "../../session.js";
import { h } from "../../ui/dom.js";
import { empty } from "../../ui/states.js";
import { score, stored, time, words } from "../../ui/text.js";
import { back, badge, card, chips, facts, figures, idLink, notice } from "../../ui/widgets.js";
import { actionsOn } from "./actions.js";
import { lineageGraph, linkText } from "./lineage.js";
import { contentOf, sideTexts, summaryOf, textOf } from "./parts.js";

const TRUST_PARTS = {
  confidence: "Confidence",
  evidence: "Evidence",
  freshness: "Freshness",
  utility: "Utility",
  sourceAuthority: "Source authority",
  contradictionRisk: "Contradiction risk",
};

const ORIGINS = {
  direct: "Written directly",
  promoted: "Promoted from a message",
  llm: "Extracted by an LLM",
  consolidation: "Made by consolidation",
  import: "Imported",
};

function trustBar(name, label, value) {
  const bar = h("span", { class: name });
  bar.style.width = `${value * 100}%`;
  const meter = {
    class: "bar",
    role: "meter",
    "aria-label": label,
    "aria-valuemin": 0,
    "aria-valuemax": 1,
    "aria-valuenow": value,
  };
  return [h("span", {}, label), h("span", meter, bar), h("span", { class: "number" }, score(value))];
}

const trustCard = (trust) =>
  card(
    ["Trust", h("span", { class: "composite", title: "Composite score" }, score(trust.composite))],
    h(
      "div",
      { class: "bars" },
      Object.entries(TRUST_PARTS).map(([name, label]) => trustBar(name, label, trust[name])),
    ),
  );

function describeStep({ action, oldValue, newValue }, memory) {
  const text = textOf(memory);
  switch (action) {
    case "ADD":
      return ["Added", text(newValue)];
    case "UPDATE":
      return ["Edited", [oldValue && h("del", {}, text(oldValue)), text(newValue)]];
    case "SUPERSEDE":
      return ["Superseded", newValue && h("span", {}, "Replaced by ", idLink("memories", newValue))];
    case "RESTORE":
      return ["Restored"];
    case "FLAG":
      return [newValue ? "Flagged as stale" : "Confirmed"];
    default:
      return [action === "SHARE" ? "Shared" : "Reviewed", `${oldValue} → ${newValue}`];
  }
}

function historyStep(entry, memory) {
  const [title, detail] = describeStep(entry, memory);
  return h(
    "li",
    {},
    chips(
      h("strong", {}, title),
      h("span", { class: "muted" }, "by ", stored(entry.actor)),
      h("span", { class: "muted push" }, time(entry.createdAt)),
    ),
    h("div", { class: "detail" }, detail),
  );
}

const detailsCard = (memory, evidence) =>
  card(
    "Details",
    facts({
      Id: h("code", {}, memory.id),
      Version: memory.version,
      Origin: ORIGINS[evidence.extraction],
      Run: memory.runId && h("a", { href: address("/memories", { runId: memory.runId }) }, stored(memory.runId)),
      ...sideTexts(memory),
      Occurred: time(memory.occurredAt),
      "Valid from": time(memory.validFrom),
      "Valid to": time(memory.validTo),
      Expires: time(memory.expiresAt),
      Written: time(memory.createdAt),
    }),
  );

const usageCard = (usage) =>
  card(
    "Use",
    figures({ recalled: usage.count, "in a prompt": usage.injected, used: usage.used, ignored: usage.ignored }),
    facts({
      "Last recalled": time(usage.lastAccessedAt),
      "Latest runs": usage.recentOutcomes.length > 0 && chips(usage.recentOutcomes.map((outcome) => badge(outcome))),
    }),
  );

const linkList = (links) =>
  h(
    "ol",
    { class: "timeline" },
    links.map((link) => h("li", {}, linkText(link))),
  );

const episodeCard = (evidence) =>
  card(
    "Episode",
    evidence.redacted && h("p", { class: "muted" }, "Some of it is withheld from this subject."),
    facts({ Goal: stored(evidence.goal), Summary: stored(evidence.summary) }),
    linkList(evidence.events),
  );

async function missing(id, error) {
  if (error.code !== "not_found") throw error;
  const { status, erasureId } = await api.get(`/v1/memory/${id}/erasure`, subjectScope());
  if (status === "none") return empty("No such memory here", "It does not exist, or this subject cannot see it.");
  return empty("This memory was erased", h("a", { href: `#/erasures/${erasureId}` }, "See its erasure"));
}

function explained(explanation) {
  const { memory, lineage, evidence } = explanation;
  return [
    h(
      "header",
      { class: "heading" },
      back(address("/memories", session.lastListing), "Memories"),
      h("div", { class: "actions" }, actionsOn(explanation)),
    ),
    h("section", { class: "card stack" }, h("h1", { class: "statement" }, contentOf(memory)), summaryOf(memory)),
    memory.reviewState &&
      notice("warn", "Something that this derives from was replaced or deleted. Confirm it if it still holds."),
    memory.quarantineReasons.length > 0 &&
      notice("warn", `Screening found: ${memory.quarantineReasons.map(words).join(", ")}.`),
    card("Lineage", lineageGraph(explanation)),
    h(
      "div",
      { class: "columns wide" },
      trustCard(explanation.trust),
      card(
        "History",
        h(
          "ol",
          { class: "timeline" },
          explanation.history.map((entry) => historyStep(entry, memory)),
        ),
      ),
      detailsCard(memory, evidence),
      usageCard(explanation.usage),
    ),
    lineage.chain.length > 2 && card("Line of supersession, oldest first", linkList(lineage.chain)),
    evidence.episodeId && episodeCard(evidence),
  ];
}

export const memoryPage = ({ id }) =>
  api.get(`/v1/memory/${id}/explain`, subjectScope()).then(explained, (error) => missing(id, error));
