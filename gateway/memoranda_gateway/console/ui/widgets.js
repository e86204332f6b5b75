import { h, nodes } from "./dom.js";
import { button } from "./forms.js";
import { words } from "./text.js";

const TONES = {
  good: ["active", "complete", "delivered", "create", "passed", "hit"],
  warn: ["quarantined", "stale", "pending", "superseded", "policy_change"],
  bad: ["rejected", "dead", "failed", "delete", "disabled", "expired", "miss"],
  info: ["share", "promote", "update", "admin", "tenant"],
};

export const badge = (code, tone = Object.keys(TONES).find((name) => TONES[name].includes(code))) =>
  h("span", { class: `badge ${tone ?? ""}` }, words(code));

export const brand = () => h("div", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), "Memoranda");

export const heading = (title, summary, ...actions) =>
  h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, summary)),
    h("div", { class: "actions" }, actions),
  );

export const back = (href, label) => h("a", { class: "back", href }, `← ${label}`);
export const card = (title, ...content) => h("section", { class: "card stack" }, h("h2", {}, title), content);
export const notice = (tone, ...content) => h("div", { class: `notice ${tone}` }, content);
export const chips = (...items) => h("div", { class: "chips" }, items);
export const pair = (name, value) => h("span", { class: "pair" }, h("span", { class: "muted" }, name), value);
export const idLink = (section, id) => h("a", { class: "id", href: `#/${section}/${id}`, title: id }, id.slice(-8));

/** Names and their values. A name with no value is left out. */
export const facts = (pairs) =>
  h(
    "dl",
    {},
    Object.entries(pairs).map(([name, value]) => nodes(value).length > 0 && [h("dt", {}, name), h("dd", {}, value)]),
  );

export const figures = (pairs) =>
  h(
    "div",
    { class: "figures" },
    Object.entries(pairs).map(([name, value]) =>
      h("div", {}, h("strong", {}, value), h("span", { class: "muted" }, name)),
    ),
  );

export const downloadButton = (label, fileName, data) =>
  button(label, () => {
    const href = URL.createObjectURL(new Blob([JSON.stringify(data, null, 2)], { type: "application/json" }));
    h("a", { href, download: fileName }).click();
    URL.revokeObjectURL(href);
  });
