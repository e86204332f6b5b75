import { refresh } from "./navigation.js";
import { contradictionsPage } from "./pages/contradictions.js";
import { erasurePage } from "./pages/erasure.js";
import { erasuresPage } from "./pages/erasures.js";
import { evalsPage } from "./pages/evals.js";
import { feedPage } from "./pages/feed.js";
import { keysPage } from "./pages/keys.js";
import { memoriesPage } from "./pages/memories.js";
import { memoryPage } from "./pages/memory/page.js";
import { quarantinePage } from "./pages/quarantine.js";
import { signInPage } from "./pages/sign-in.js";
import { deliveriesPage, webhooksPage } from "./pages/webhooks.js";
import { remember, session } from "./session.js";
import { shell } from "./shell.js";
import { h } from "./ui/dom.js";
import { empty, failure, loading } from "./ui/states.js";
import { applyTheme } from "./ui/theme.js";

const SECTIONS = [
  { name: "memories", title: "Memories", page: memoriesPage, detail: memoryPage },
  { name: "quarantine", title: "Quarantine", page: quarantinePage },
  { name: "contradictions", title: "Contradictions", page: contradictionsPage },
  { name: "feed", title: "Live feed", page: feedPage },
  { name: "erasures", title: "Erasures", page: erasuresPage, detail: erasurePage },
  { name: "evals", title: "Evaluation", page: evalsPage },
  { name: "keys", title: "Keys", page: keysPage, admin: true },
  { name: "webhooks", title: "Webhooks", page: webhooksPage, detail: deliveriesPage, admin: true },
];

const unknownPage = async () => empty("There is no such page", h("a", { href: "#/memories" }, "Go to the memories"));

function start() {
  const frame = shell(SECTIONS.filter((section) => session.admin || !section.admin));
  let visit;

  async function show({ arriving }) {
    visit?.abort();
    const { signal } = (visit = new AbortController());
    const [, name, id, query] = location.hash.match(/^#\/(\w+)(?:\/([\w-]+))?(?:\?(.*))?$/) ?? [, "memories"];
    const section = SECTIONS.find((candidate) => candidate.name === name);
    const page = (id ? section?.detail : section?.page) ?? unknownPage;
    const focusedName = frame.main.contains(document.activeElement) && document.activeElement.name;
    document.title = section ? `${section.title} · Memoranda` : "Memoranda";
    frame.enter(name);
    frame.main.ariaBusy = "true";
    if (arriving) {
      for (const dialog of document.querySelectorAll("dialog")) dialog.close();
      frame.main.replaceChildren(loading());
    }
    const content = await page({ id, query: new URLSearchParams(query), signal }).catch((error) =>
      failure(error, refresh),
    );
    if (signal.aborted) return;
    frame.main.replaceChildren(h("div", { class: "page" }, content));
    frame.main.ariaBusy = "false";
    // Someone who is typing in the top bar keeps their place, and so does someone who changed a filter.
    if (document.activeElement.matches("body, nav a")) {
      const control = focusedName && frame.main.querySelector(`[name="${focusedName}"]`);
      (control || frame.main).focus({ preventScroll: true });
    }
  }

  addEventListener("hashchange", () => show({ arriving: true }));
  addEventListener("scopechange", () => show({ arriving: true }));
  addEventListener("refresh", () => show({ arriving: false }));
  app.replaceChildren(frame.element);
  show({ arriving: true });
}

const app = document.getElementById("app");
const linkedWorkspace = new URLSearchParams(location.search).get("workspaceId");
history.replaceState(null, "", location.pathname + location.hash);
if (linkedWorkspace && session.admin) remember({ workspaceId: linkedWorkspace, subject: {} });
applyTheme();
if (session.key) start();
else app.replaceChildren(signInPage(linkedWorkspace, start));
