import { api } from "../../api.js";
import { go } from "../../navigation.js";
import { hasSubject, session, subjectScope } from "../../session.js";
import { ask } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { field, input, labelled, select } from "../../ui/forms.js";
import { commaSeparated } from "../../ui/text.js";
import { chips, notice } from "../../ui/widgets.js";
import { TYPES, VISIBILITIES, reportWrite, subjectLabels } from "./parts.js";

export const addMemory = () =>
  ask({
    title: "Add a memory",
    action: "Add",
    body: [
      hasSubject()
        ? chips("Written as", subjectLabels(session.subject))
        : notice(
            "info",
            "No subject is chosen. Unless the key is bound to one, the whole workspace will see this by default.",
          ),
      field("Content", h("textarea", { name: "content", rows: 4, required: true, dir: "auto" })),
      h(
        "div",
        { class: "columns" },
        field("Type", select("type", labelled(TYPES))),
        field("Visibility", select("visibility", [["", "Default"], ...labelled(VISIBILITIES)])),
      ),
      field("Tags", input("tags"), "Separated by commas"),
      field("Source", input("sourceRef"), "Where it came from, such as a ticket"),
    ],
    async submit(values) {
      const memory = await api.post("/v1/memory", { ...subjectScope(), ...values, tags: commaSeparated(values.tags) });
      reportWrite(memory);
      go(`/memories/${memory.id}`);
    },
  });
