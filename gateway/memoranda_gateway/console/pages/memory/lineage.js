// A memory's links as a graph: what came before it on the left, and what came of it on the right.

import { fill, h, svg } from "../../ui/dom.js";
import { button } from "../../ui/forms.js";
import { stored } from "../../ui/text.js";

const [WIDTH, NODE_WIDTH, NODE_HEIGHT, GAP] = [960, 256, 76, 12];
const FIRST_SHOWN = 4;
const MORE_SHOWN = 20;
const HIDDEN = "Hidden, quarantined or erased";

const related = (relation, caption, links) => links.filter(Boolean).map((link) => ({ relation, caption, link }));

// The rarer relations come first, so that a crowd of sources cannot push them out of sight.
function sidesOf({ lineage, contradictions }) {
  const { entryId } = lineage.origin;
  return [
    [
      ...related("replaces", "Replaces", lineage.supersedes),
      ...related(
        "derives",
        "Promoted from",
        lineage.derivedFrom.filter((link) => link.id === entryId),
      ),
      ...related(
        "derives",
        "Derived from",
        lineage.derivedFrom.filter((link) => link.id !== entryId),
      ),
    ],
    [
      ...related("replaces", "Replaced by", [lineage.supersededBy]),
      ...related(
        "contradicts",
        "Contradicts",
        contradictions.map(({ other }) => other),
      ),
      ...related("derives", "Derived into", lineage.derivedInto),
    ],
  ];
}

// HTML inside the drawing lets the browser wrap and clip the text.
const box = (x, middle, content) =>
  svg("foreignObject", { x, y: middle - NODE_HEIGHT / 2, width: NODE_WIDTH, height: NODE_HEIGHT }, content);

function node({ relation, caption, link }) {
  if (link.redacted)
    return h("div", { class: `node redacted ${relation}` }, h("small", {}, caption), h("em", {}, HIDDEN));
  const state = link.lifecycleState === "Superseded" ? " · superseded" : "";
  return h(
    "a",
    { class: `node ${relation}`, href: `#/memories/${link.id}`, title: link.excerpt },
    h("small", {}, caption, h("span", {}, ` · ${link.type}${state}`)),
    stored(link.excerpt),
  );
}

function edge(relation, [x1, y1], [x2, y2]) {
  const bend = (x1 + x2) / 2;
  return svg(
    "g",
    { class: `edge ${relation}` },
    svg("path", { d: `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2 - 6} ${y2}` }),
    relation !== "contradicts" && svg("polygon", { points: `${x2},${y2} ${x2 - 8},${y2 - 4} ${x2 - 8},${y2 + 4}` }),
  );
}

export function lineageGraph(explanation) {
  const sides = sidesOf(explanation);
  if (!sides.flat().length)
    return h("p", { class: "muted" }, "It stands alone: it has no source, successor or dependent.");
  const shown = sides.map((side) => (side.length === FIRST_SHOWN + 1 ? side.length : FIRST_SHOWN));
  const frame = h("div", { class: "lineage" });
  const step = NODE_HEIGHT + GAP;
  const centreX = (WIDTH - NODE_WIDTH) / 2;

  function showMore(at) {
    const firstNew = shown[at];
    shown[at] += MORE_SHOWN;
    draw();
    frame.querySelectorAll(".side")[at].querySelectorAll(".node")[firstNew].focus();
  }

  function draw() {
    const rows = sides.map((side, at) => Math.min(side.length, shown[at] + 1));
    // However long a side grows, the memory stays near the top, where it is seen first.
    const centreY = (Math.min(Math.max(...rows), FIRST_SHOWN + 1) * step) / 2;
    const columns = sides.map((side, at) => {
      const x = at ? WIDTH - NODE_WIDTH : 0;
      const top = Math.max(0, centreY - (rows[at] * step) / 2);
      const middle = (index) => top + (index + 0.5) * step;
      const ends = (y) =>
        at
          ? [
              [centreX + NODE_WIDTH, centreY],
              [x, y],
            ]
          : [
              [NODE_WIDTH, y],
              [centreX, centreY],
            ];
      const left = side.length - shown[at];
      return svg(
        "g",
        { class: "side" },
        side
          .slice(0, shown[at])
          .map((item, index) => [edge(item.relation, ...ends(middle(index))), box(x, middle(index), node(item))]),
        left > 0 &&
          box(
            x,
            middle(shown[at]),
            button(`${left} more…`, () => showMore(at), "node"),
          ),
      );
    });
    const self = h(
      "div",
      { class: "node self" },
      h("small", {}, "This memory"),
      stored(explanation.memory.content ?? "Withheld"),
    );
    // An empty side takes no room, which a phone would show in place of the rest.
    const from = rows[0] ? 0 : centreX;
    const width = (rows[1] ? WIDTH : centreX + NODE_WIDTH) - from;
    const graph = svg(
      "svg",
      { viewBox: `${from} 0 ${width} ${Math.max(...rows) * step}`, role: "group", "aria-label": "Lineage graph" },
      columns[0],
      box(centreX, centreY, self),
      columns[1],
    );
    graph.style.setProperty("--share", width / WIDTH);
    fill(frame, graph);
  }

  draw();
  return frame;
}

export const linkText = (link) =>
  link.redacted ? h("em", { class: "muted" }, HIDDEN) : h("a", { href: `#/memories/${link.id}` }, stored(link.excerpt));
