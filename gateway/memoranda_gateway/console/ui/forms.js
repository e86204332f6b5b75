import { toast } from "./toast.js";
import { h } from "./dom.js";
import { sentence, words } from "./text.js";

/** Runs `work` unless it is running already. Unlike `disabled`, this leaves the keyboard's focus where it is. */
async function once(element, work, report) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    report(error);
  } finally {
    element.ariaBusy = null;
  }
}

export function button(label, action, kind) {
  const onclick = () => once(element, action, (error) => toast(error.message, "bad"));
  const element = h("button", { type: "button", class: kind, onclick }, label);
  return element;
}

/** Blank controls are left out, as the API refuses an empty string. A group of checkboxes gives a list. */
function valuesOf(element) {
  const values = {};
  for (const [name, value] of new FormData(element)) {
    if (value === "") continue;
    values[name] = name.endsWith("[]") ? [...(values[name] ?? []), value] : value;
  }
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name.replace("[]", ""), value]));
}

/** A form that shows a refusal in place and keeps what was typed. */
export function form(attributes, submit, ...children) {
  const problem = h("p", { class: "problem", role: "alert" });
  function onsubmit(event) {
    event.preventDefault();
    problem.textContent = "";
    once(
      element,
      () => submit(valuesOf(element)),
      (error) => (problem.textContent = error.message),
    );
  }
  const element = h("form", { ...attributes, onsubmit }, children, problem);
  return element;
}

/** A form that applies itself whenever a choice changes. */
export function filters(apply, ...children) {
  const onchange = ({ target, currentTarget }) =>
    target.matches("select, [type=checkbox]") && currentTarget.requestSubmit();
  return form({ class: "filters", onchange }, apply, children);
}

export const input = (name, attributes = {}) => h("input", { name, autocomplete: "off", ...attributes });

export const field = (label, control, hint) =>
  h("div", { class: "field" }, h("label", {}, h("span", {}, label), control), hint && h("small", {}, hint));

export const labelled = (codes) => codes.map((code) => [code, sentence(words(code))]);

export const options = (choices, chosen) =>
  choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));

export const select = (name, choices, chosen) => h("select", { name }, options(choices, chosen));

export const checkbox = (name, label, checked, value = "true") =>
  h("label", { class: "inline" }, h("input", { type: "checkbox", name, value, checked: Boolean(checked) }), label);

export const checkboxes = (legend, name, codes, checked = []) =>
  h(
    "fieldset",
    {},
    h("legend", {}, legend),
    codes.map((code) => checkbox(`${name}[]`, words(code), checked.includes(code), code)),
  );
