import { h } from "./dom.js";
import { button, form } from "./forms.js";
import { toast } from "./toast.js";

function open(title, content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", {}, title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form in a dialog, which stays open until `submit` succeeds. */
export function ask({ title, body, action, kind = "primary", submit }) {
  const buttons = h(
    "div",
    { class: "actions end" },
    button("Cancel", () => dialog.close()),
    h("button", { class: kind }, action),
  );
  const dialog = open(
    title,
    form({ class: "stack" }, (values) => submit(values).then(() => dialog.close()), body, buttons),
  );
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
