// One evaluation: its means plotted with their intervals, and each case.

import { h, svg } from "../ui/dom.js";
import { row, table } from "../ui/lists.js";
import { counted, score, stored } from "../ui/text.js";
import { badge, card, chips, downloadButton, facts, figures, idLink, notice } from "../ui/widgets.js";

const METRICS = { hitRate: "Hit rate", recallAtK: "Recall", precisionAtK: "Precision", mrr: "MRR", ndcgAtK: "nDCG" };
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const SHOWN_IDS = 3;

const along = (value) => `${value * 100}%`;

function intervalRow(label, mean, { low, high }) {
  const range = `${score(low)} to ${score(high)}`;
  return [
    h("span", {}, label),
    svg(
      "svg",
      { role: "img", "aria-label": `${label}: ${score(mean)}, interval ${range}` },
      TICKS.map((tick) => svg("line", { class: "grid", x1: along(tick), x2: along(tick), y1: 0, y2: "100%" })),
      svg("line", { class: "interval", x1: along(low), x2: along(high), y1: "50%", y2: "50%" }),
      svg("circle", { cx: along(mean), cy: "50%", r: 5 }),
    ),
    h("span", { class: "number" }, h("strong", {}, score(mean)), h("span", { class: "muted" }, ` (${range})`)),
  ];
}

function plot(run) {
  if (run.hitRate === null)
    return h("p", { class: "muted" }, "No case expects a memory, so there are no means to plot.");
  return h(
    "div",
    { class: "plot" },
    Object.entries(METRICS).map(([name, label]) => intervalRow(label, run[name], run.intervals[name])),
    h("span"),
    svg(
      "svg",
      { "aria-hidden": "true" },
      TICKS.map((tick) => svg("text", { x: along(tick), y: 18 }, String(tick))),
    ),
  );
}

function caseRow({ query, hit, recall, ndcg, retrievedIds, forbiddenHits, staleHits, unreachableIds }) {
  const abstention = retrievedIds.length ? badge("did not abstain", "bad") : badge("abstained", "good");
  return row(
    stored(query),
    chips(
      hit === null ? abstention : badge(hit ? "hit" : "miss"),
      forbiddenHits.length > 0 && badge("forbidden", "bad"),
      staleHits.length > 0 && badge("stale"),
      unreachableIds.length > 0 && badge("unreachable", "warn"),
    ),
    score(recall),
    score(ndcg),
    chips(
      retrievedIds.slice(0, SHOWN_IDS).map((id) => idLink("memories", id)),
      retrievedIds.length > SHOWN_IDS && `+${retrievedIds.length - SHOWN_IDS}`,
    ),
  );
}

export function evaluationReport(run) {
  const unreachable = run.perCase.filter((result) => result.unreachableIds.length).length;
  return [
    !run.passed && notice("bad", "Failed: a forbidden memory was retrieved."),
    unreachable > 0 &&
      notice(
        "warn",
        `This subject cannot see some of the ids in ${counted(unreachable, "case")}. Check whom you are viewing as.`,
      ),
    card(
      [
        `Means at k = ${run.manifest.k}, with 95% bootstrap intervals`,
        downloadButton("Download", "evaluation.json", run),
      ],
      plot(run),
      figures({
        "abstention accuracy": score(run.abstentionAccuracy),
        "forbidden rate": score(run.forbiddenRate),
        "stale rate": score(run.staleRate),
        "zero-result rate": score(run.zeroResultRate),
        "ms at p95": run.latencyMs.p95.toFixed(1),
        "context tokens": run.meanContextTokens.toFixed(0),
      }),
      facts({ Embedder: run.manifest.embedder, "Comparable key": h("code", {}, run.manifest.comparableKey) }),
    ),
    table(["Query", "Result", "Recall", "nDCG", "Retrieved"], run.perCase.map(caseRow)),
  ];
}
