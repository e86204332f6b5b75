// What stands in for content that is on its way, absent or refused.

import { h } from "./dom.js";
import { button } from "./forms.js";

const TITLES = {
  forbidden: "This key may not do that",
  not_found: "Not found",
  invalid_argument: "The request was refused",
  rate_limited: "Too many requests",
  unavailable: "Memoranda is not answering",
};

const LASTING = ["forbidden", "not_found", "invalid_argument"];

export const loading = () =>
  h("div", { class: "page skeleton", role: "progressbar", "aria-label": "Loading" }, h("div"), h("div"), h("div"));

export const empty = (title, ...advice) => h("div", { class: "state" }, h("h2", {}, title), h("p", {}, advice));

const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));

export const failure = (error, retry) =>
  h(
    "div",
    { class: "state failed", role: "alert" },
    h("h2", {}, TITLES[error.code] ?? "Something went wrong"),
    h("p", {}, withCode(error.message)),
    !LASTING.includes(error.code) && button("Try again", retry),
  );
