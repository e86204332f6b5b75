import { api } from "../api.js";
import { refresh } from "../navigation.js";
import { workspaceScope } from "../session.js";
import { ask } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { button, field, input } from "../ui/forms.js";
import { paged, row } from "../ui/lists.js";
import { empty } from "../ui/states.js";
import { time } from "../ui/text.js";

const place = () =>
  ask({
    title: "Place a legal hold",
    action: "Place hold",
    body: [
      field("User", input("userId"), "The exact id. Leave it blank to hold the whole workspace."),
      h("p", {}, "Only a hash of the user is kept, so note in your own records whose hold it is."),
    ],
    submit: (values) => api.post("/v1/holds", { ...workspaceScope(), ...values }).then(refresh),
  });

const lift = (hold) =>
  ask({
    title: "Lift this hold?",
    action: "Lift",
    kind: "danger",
    body: h("p", {}, "What it covers can be erased again, and what expired meanwhile will be."),
    submit: () => api.delete(`/v1/holds/${hold.id}`, workspaceScope()).then(refresh),
  });

const holdRow = (hold) =>
  row(
    h("code", {}, hold.id),
    hold.singleUser ? "One user" : "The whole workspace",
    time(hold.createdAt),
    button("Lift", () => lift(hold), "wary"),
  );

export async function holdsSection() {
  return [
    h("header", { class: "heading section" }, h("h2", {}, "Legal holds"), button("Place a hold", place)),
    await paged({
      path: "/v1/holds",
      items: "holds",
      fields: workspaceScope(),
      columns: ["Hold", "Covers", "Placed", ""],
      render: holdRow,
      whenEmpty: empty("No holds", "While a hold stands, nothing that it covers can be erased."),
    }),
  ];
}
