import { h } from "./dom.js";
import { button, form } from "./forms.js";
import { toast } from "./toast.js";

function open(title, content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", {}, title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form in a dialog, which stays open until `submit` succeeds. `next` is then given the result. */
export function ask({ title, body, action, kind = "primary", submit, next }) {
  const buttons = h(
    "div",
    { class: "actions end" },
    button("Cancel", () => dialog.close()),
    h("button", { class: kind }, action),
  );
  async function finish(values) {
    const result = await submit(values);
    dialog.close(); // first, so that the focus returns to the page when a next dialog closes too
    next?.(result);
  }
  const dialog = open(title, form({ class: "stack" }, finish, body, buttons));
}

export function showSecret(title, secret) {
  const value = h("code", { class: "secret" }, secret);
  async function copy() {
    getSelection().selectAllChildren(value);
    if (!isSecureContext) return toast("Selected. Browsers let only HTTPS pages copy it for you.", "warn");
    await navigator.clipboard.writeText(secret);
    copier.textContent = "Copied";
  }
  const copier = button("Copy", copy);
  const buttons = h(
    "div",
    { class: "actions end" },
    copier,
    button("Done", () => dialog.close(), "primary"),
  );
  const dialog = open(
    title,
    h("div", { class: "stack" }, h("p", {}, "Copy it now. It will not be shown again."), value, buttons),
  );
}
