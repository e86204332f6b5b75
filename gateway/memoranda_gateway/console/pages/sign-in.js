import { request } from "../api.js";
import { remember, session } from "../session.js";
import { h } from "../ui/dom.js";
import { field, form, input } from "../ui/forms.js";
import { brand, notice } from "../ui/widgets.js";

/** The reply, or null if the key lacks the capability. */
const ifAllowed = (reply) =>
  reply.catch((error) => {
    if (error.code !== "forbidden") throw error;
    return null;
  });

/** A key cannot read its own grant, so the console learns its reach by trying two reads. */
async function reachOf(key, workspaceId) {
  const listing = await ifAllowed(request(key, "GET", "/v1/workspaces", { limit: 1 }));
  const chosen = workspaceId ?? listing?.workspaces[0]?.id;
  if (listing && !chosen) throw new Error("This tenant has no workspace yet. Create one with POST /v1/workspaces.");
  const curator = Boolean(
    await ifAllowed(request(key, "GET", "/v1/memory", { workspaceId: chosen, scope: "all", limit: 1 })),
  );
  return { admin: Boolean(listing), curator, workspaceId: chosen?.toLowerCase() };
}

export function signInPage(linkedWorkspace, start) {
  async function submit({ key, workspaceId }) {
    remember({ key: key.trim(), subject: {}, ...(await reachOf(key.trim(), workspaceId?.trim())) });
    start();
  }
  return h(
    "main",
    { class: "sign-in" },
    form(
      { class: "card stack" },
      submit,
      brand(),
      h("h1", {}, "Sign in"),
      session.notice && notice("warn", session.notice),
      field("API key", input("key", { type: "password", required: true, autofocus: true, pattern: "[ -~]+" }), [
        "On a local stack, it is ",
        h("code", {}, "apiKey"),
        " in the data folder’s ",
        h("code", {}, "credentials.json"),
        ". It is kept until you close this tab.",
      ]),
      field(
        "Workspace id",
        input("workspaceId", { placeholder: "Optional", value: linkedWorkspace }),
        "Not needed for an admin’s key, or one bound to a workspace.",
      ),
      h("button", { class: "primary" }, "Sign in"),
    ),
  );
}
