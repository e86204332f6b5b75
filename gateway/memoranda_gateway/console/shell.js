// The frame around every page: navigation, the workspace and the subject.

import { allPages, api } from "./api.js";
import {
  SUBJECT_FIELDS,
  hasSubject,
  listingScope,
  remember,
  session,
  signOut,
  subjectScope,
  viewAs,
} from "./session.js";
import { h } from "./ui/dom.js";
import { button, form, input, options } from "./ui/forms.js";
import { icon } from "./ui/icons.js";
import { toggleTheme } from "./ui/theme.js";
import { toast } from "./ui/toast.js";
import { brand } from "./ui/widgets.js";

const COUNTED = 20;
const QUEUES = {
  quarantine: ["/v1/memory", "memories", () => ({ ...listingScope(), state: "quarantined" })],
  contradictions: ["/v1/contradictions", "contradictions", subjectScope],
};

function workspacePicker() {
  if (!session.admin)
    return h("span", { class: "muted" }, "Workspace ", session.workspaceId?.slice(0, 8) ?? "of this key");
  const picker = h("select", {
    "aria-label": "Workspace",
    onchange() {
      remember({ workspaceId: picker.value });
      // A page about one item has no counterpart in another workspace.
      history.replaceState(null, "", location.hash.match(/^#\/\w+/)?.[0]);
      viewAs({});
    },
  });
  allPages("/v1/workspaces", "workspaces").then(
    (workspaces) => {
      picker.append(...options(workspaces.map(({ id, name }) => [id, name])));
      // Blank, not another's name, if the chosen workspace is gone.
      picker.value = session.workspaceId;
    },
    (error) => toast(error.message, "bad"),
  );
  return h("label", { class: "inline" }, h("span", { class: "muted" }, "Workspace"), picker);
}

function subjectPicker() {
  const inputs = Object.entries(SUBJECT_FIELDS).map(([name, label]) =>
    input(name, { placeholder: label, "aria-label": `View as ${label.toLowerCase()}`, maxlength: 256 }),
  );
  const clear = button("Clear", () => viewAs({}), "quiet");
  function sync() {
    for (const control of inputs) control.value = session.subject[control.name] ?? "";
    clear.hidden = !hasSubject();
  }
  addEventListener("scopechange", sync);
  sync();
  return form(
    { class: "subject" },
    viewAs,
    h("span", { class: "muted" }, "View as"),
    inputs,
    h("button", {}, "Apply"),
    clear,
  );
}

function queueCount(name) {
  const [path, items, scope] = QUEUES[name];
  const count = h("span", { class: "count" });
  async function update() {
    // The queue's own page reports a failure.
    const page = await api.get(path, { ...scope(), limit: COUNTED }).catch(() => null);
    count.textContent = page?.hasMore ? `${COUNTED}+` : page?.[items].length || "";
  }
  for (const event of ["hashchange", "scopechange", "refresh"]) addEventListener(event, update);
  update();
  return count;
}

export function shell(sections) {
  const main = h("main", { tabindex: -1 });
  const links = sections.map(({ name, title }) =>
    h("a", { href: `#/${name}` }, icon(name), title, name in QUEUES && queueCount(name)),
  );
  const element = h(
    "div",
    { class: "shell" },
    button("Skip to content", () => main.focus(), "skip"),
    h(
      "aside",
      {},
      brand(),
      h("nav", { "aria-label": "Pages" }, links),
      h(
        "div",
        { class: "account" },
        button([icon("theme"), "Theme"], toggleTheme, "quiet"),
        button([icon("leave"), "Sign out"], () => signOut(), "quiet"),
      ),
    ),
    h("div", { class: "body" }, h("header", { class: "scope" }, workspacePicker(), subjectPicker()), main),
  );
  function enter(name) {
    for (const link of links) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  return { element, main, enter };
}
