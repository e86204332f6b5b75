import { api } from "../api.js";
import { go } from "../navigation.js";
import { session, subjectScope } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { button, field, filters, labelled, select } from "../ui/forms.js";
import { row, table } from "../ui/lists.js";
import { poll } from "../ui/poll.js";
import { empty } from "../ui/states.js";
import { stored, time, words } from "../ui/text.js";
import { badge, chips, heading, idLink } from "../ui/widgets.js";

export const ACTIONS = ["create", "update", "delete", "share", "promote", "policy_change"];
const PERIODS = [
  ["1", "The last hour"],
  ["24", "The last day"],
  ["168", "The last week"],
  ["all", "All time"],
];
const MEMORY_ID_VALUES = ["superseded_by", "entry_id"];
const MOST_ROWS = 300;
const HOUR_MS = 3_600_000;

function values({ oldValues, newValues }) {
  return Object.keys({ ...oldValues, ...newValues }).map((name) => {
    const steps = [...new Set([oldValues[name], newValues[name]])].filter(Boolean);
    const isLink = MEMORY_ID_VALUES.includes(name) && steps.length === 1;
    return h(
      "span",
      { class: "pair" },
      h("span", { class: "muted" }, words(name)),
      isLink ? idLink("memories", steps[0]) : stored(steps.join(" → ")),
    );
  });
}

const changeRow = (change) =>
  row(
    time(change.createdAt, { seconds: true }),
    chips(badge(change.action), !change.workspaceId && badge("tenant-level", "accent")),
    change.memoryId && idLink("memories", change.memoryId),
    stored(change.actor),
    chips(change.reason && badge(change.reason), values(change)),
  );

/** Each call gives the next page of a feed. */
function reader(path, fields) {
  let cursor;
  return async () => {
    const page = await api.get(path, { ...fields, cursor, limit: 500 });
    cursor = page.nextCursor;
    return page;
  };
}

export async function feedPage({ query, signal }) {
  const { action, hours = "24" } = Object.fromEntries(query);
  const fields = { action, since: Number(hours) ? new Date(Date.now() - hours * HOUR_MS).toISOString() : undefined };
  const readers = [reader("/v1/memory/changesets", { ...subjectScope(), ...fields })];
  if (session.admin) readers.push(reader("/v1/tenant/changesets", fields));

  const list = table(["When", "Action", "Memory", "By", "Change"]);
  const body = list.querySelector("tbody");
  const nothing = empty("No changes in this period", "New ones will appear here as they happen.");
  const status = h("span", { role: "status" });
  let shown = [];
  let paused = false;

  function report(tone, text) {
    if (status.textContent !== text) fill(status, h("span", { class: `badge ${tone}` }, text));
  }

  // Rows that are already there are not moved, so that a focused link keeps its focus.
  function insert(changes) {
    const added = changes.slice(-MOST_ROWS).map((change) => ({ seq: BigInt(change.seq), element: changeRow(change) }));
    const all = [...shown, ...added].sort((a, b) => Number(b.seq - a.seq));
    for (const { element } of all.slice(MOST_ROWS)) element.remove();
    shown = all.slice(0, MOST_ROWS);
    shown.forEach(({ element }, at) => element.parentNode || body.insertBefore(element, body.children[at] ?? null));
    list.hidden = !shown.length;
    nothing.hidden = !list.hidden;
  }

  async function readOn() {
    let behind = false;
    for (const read of readers) {
      const page = await read();
      insert(page.rows);
      behind ||= page.hasMore;
    }
    if (!paused) report(behind ? "info" : "good live", behind ? "Catching up" : "Live");
    return behind;
  }

  const pause = button("Pause", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
    report("", paused ? "Paused" : "Resuming");
  });
  await readOn();
  poll(signal, async () => {
    try {
      while (!paused && !signal.aborted && (await readOn()));
    } catch (error) {
      report("bad", `Retrying: ${error.message}`);
    }
  });
  return [
    heading(
      "Live feed",
      `The latest ${MOST_ROWS} changes, newest first. Rows hold no content and no user id.`,
      status,
      pause,
    ),
    filters(
      (chosen) => go("/feed", chosen),
      field("Action", select("action", [["", "Any"], ...labelled(ACTIONS)], action)),
      field("Period", select("hours", PERIODS, hours)),
    ),
    list,
    nothing,
  ];
}
