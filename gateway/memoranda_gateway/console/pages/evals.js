import { api } from "../api.js";
import { subjectScope } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { button, field, form, input } from "../ui/forms.js";
import { empty } from "../ui/states.js";
import { heading } from "../ui/widgets.js";
import { evaluationReport } from "./eval-report.js";

const DRAFTED_CASES = 20;
const DRAFTED_WORDS = 4;
const EXAMPLE =
  '{"query": "where does she like to sit?", "expectedIds": ["…"]}\n{"query": "her shoe size", "abstain": true}';

// Kept for the tab's life, so that following a link from the results loses no cases.
let typed = "";

function parseCases(text) {
  return text.split("\n").flatMap((line, at) => {
    try {
      return line.trim() ? [JSON.parse(line)] : [];
    } catch (error) {
      throw new Error(`Line ${at + 1} is not JSON: ${error.message}`);
    }
  });
}

async function draftCases() {
  const { memories } = await api.get("/v1/memory", { ...subjectScope(), limit: DRAFTED_CASES });
  if (!memories.length) throw new Error("This subject sees no memories. View as a user who has some.");
  const opening = (content) => content.trim().split(/\s+/, DRAFTED_WORDS).join(" ");
  return memories.map(({ id, content }) => JSON.stringify({ query: opening(content), expectedIds: [id] })).join("\n");
}

export async function evalsPage() {
  const cases = h(
    "textarea",
    {
      name: "cases",
      class: "code",
      rows: 6,
      required: true,
      spellcheck: "false",
      placeholder: EXAMPLE,
      oninput: () => (typed = cases.value),
    },
    typed,
  );
  const append = (lines) => (typed = cases.value = `${cases.value.trim()}\n${lines}`.trim());
  const file = h("input", {
    type: "file",
    accept: ".jsonl,.ndjson",
    hidden: true,
    async onchange() {
      append(await file.files[0].text());
      file.value = ""; // or choosing it again, once mended, would do nothing
    },
  });
  const results = h(
    "div",
    { class: "stack" },
    empty("No run yet", "A run leaves no trace in the memories’ use, and calls no LLM."),
  );

  async function run(values) {
    const request = { ...subjectScope(), k: Number(values.k), cases: parseCases(values.cases) };
    fill(results, evaluationReport(await api.post("/v1/memory/evals/run", request)));
  }

  return [
    heading("Evaluation", "Score this subject’s real retrieval on questions whose answers you know."),
    form(
      { class: "card stack" },
      run,
      field(
        "Cases",
        cases,
        "One JSON object a line. Drafted cases quote their memories, so reword them as your users would ask.",
      ),
      h(
        "div",
        { class: "actions" },
        button("Draft from memories", async () => append(await draftCases())),
        button("Add a JSON Lines file", () => file.click()),
        file,
        h(
          "label",
          { class: "inline push" },
          "Top k",
          input("k", { type: "number", value: 10, min: 1, max: 100, required: true }),
        ),
        h("button", { class: "primary" }, "Run"),
      ),
    ),
    results,
  ];
}
