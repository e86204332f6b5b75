// One erasure, and its certificate.

import { api } from "../api.js";
import { refresh } from "../navigation.js";
import { session, workspaceScope } from "../session.js";
import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { row, table } from "../ui/lists.js";
import { poll } from "../ui/poll.js";
import { sentence, stored, time } from "../ui/text.js";
import { back, badge, card, downloadButton, facts, figures, heading, notice } from "../ui/widgets.js";

const checkRow = ({ store, checked, found, checkedAt }) =>
  row(store, checked, badge(`${found} found`, found ? "bad" : "good"), time(checkedAt, { seconds: true }));

const certificateCard = ({ scope, completedAt, checks }) =>
  card(
    "Certificate",
    facts({ Scope: stored(scope), Completed: time(completedAt, { seconds: true }) }),
    table(["Store", "Looked for", "Result", "Checked"], checks.map(checkRow)),
  );

export async function erasurePage({ id, signal }) {
  const path = `/v1/erasures/${id}`;
  const read = () => api.get(path, session.admin ? {} : workspaceScope());
  const erasure = await read();
  if (erasure.status === "pending") {
    poll(signal, async () => {
      const latest = await read().catch(() => null);
      if (!signal.aborted && JSON.stringify(latest) !== JSON.stringify(erasure)) refresh();
    });
  }
  return [
    back("#/erasures", "Erasures"),
    heading(
      [`${sentence(erasure.kind)} erasure `, badge(erasure.status)],
      ["Started ", time(erasure.createdAt), " · ", h("code", {}, erasure.id)],
      erasure.status === "dead" && button("Retry", () => api.post(`${path}/retry`).then(refresh), "primary"),
      erasure.certificate && downloadButton("Download certificate", `erasure-${erasure.id}.json`, erasure),
    ),
    erasure.problem && notice("bad", "The last attempt failed: ", stored(erasure.problem)),
    h(
      "section",
      { class: "card" },
      figures({ erased: erasure.erased, "tenant-wide, kept": erasure.kept, retries: erasure.attempts }),
    ),
    erasure.certificate && certificateCard(erasure.certificate),
    erasure.status === "pending" &&
      notice("info", "The certificate will appear here once every store has been checked."),
  ];
}
