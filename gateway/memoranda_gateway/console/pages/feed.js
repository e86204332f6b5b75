import { api } from "../api.js";
import { go } from "../navigation.js";
import { session, subjectScope } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { button, field, filters, labelled, select } from "../ui/forms.js";
import { row, table } from "../ui/lists.js";
import { poll } from "../ui/poll.js";
import { empty } from "../ui/states.js";
import { stored, time, words } from "../ui/text.js";
import { badge, chips, heading, idLink, pair } from "../ui/widgets.js";

export const ACTIONS = ["create", "update", "delete", "share", "promote", "policy_change"];
const PERIODS = [
  ["1", "The last hour"],
  ["24", "The last day"],
  ["168", "The last week"],
  ["all", "All time"],
];
const MEMORY_ID_VALUES = ["superseded_by", "entry_id"];
const MOST_ROWS = 300;
const PAGE_ROWS = 500;
const SECOND_MS = 1000;
const HOUR_MS = 3_600_000;

function values({ oldValues, newValues }) {
  return Object.keys({ ...oldValues, ...newValues }).map((name) => {
    const steps = [...new Set([oldValues[name], newValues[name]])].filter(Boolean);
    const isLink = MEMORY_ID_VALUES.includes(name) && steps.length === 1;
    return pair(words(name), isLink ? idLink("memories", steps[0]) : stored(steps.join(" → ")));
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

/** The API reads only forwards, so the period is halved until little more than the rows to show is left of it. */
async function skipAhead(read, start) {
  let [early, probe, late] = [start, start, Date.now()];
  while (late - early > SECOND_MS) {
    const { rows, hasMore } = await read(probe);
    if (hasMore) early = Date.parse(rows[0].createdAt);
    else if (rows.length >= MOST_ROWS || probe === start) return probe;
    else late = probe;
    probe = (early + late) / 2;
  }
  return early;
}

/** Each call gives the next page of a feed, from shortly before its end. */
async function reader(path, fields, start) {
  const read = (since, cursor) =>
    api.get(path, { ...fields, since: new Date(since).toISOString(), cursor, limit: PAGE_ROWS });
  const since = await skipAhead(read, start);
  let cursor;
  return async () => {
    const page = await read(since, cursor);
    cursor = page.nextCursor;
    return page;
  };
}

export async function feedPage({ query, signal }) {
  const { action, hours = "24" } = Object.fromEntries(query);
  const start = Number(hours) ? Math.max(0, Date.now() - hours * HOUR_MS) : 0;
  const readers = [await reader("/v1/memory/changesets", { ...subjectScope(), action }, start)];
  if (session.admin) readers.push(await reader("/v1/tenant/changesets", { action }, start));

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
    for (const read of readers) {
      let page;
      do {
        page = await read();
        insert(page.rows);
      } while (page.hasMore && !paused && !signal.aborted);
    }
    if (!paused) report("good live", "Live");
  }

  const pause = button("Pause", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
    report("", paused ? "Paused" : "Resuming");
  });
  await readOn();
  poll(signal, () => paused || readOn().catch((error) => report("bad", `Retrying: ${error.message}`)));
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
