import { api } from "../api.js";
import { h } from "./dom.js";
import { button } from "./forms.js";

export const row = (...cells) =>
  h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );

export const table = (columns, rows) =>
  h(
    "div",
    { class: "table", tabindex: 0 },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          columns.map((name) => h("th", { scope: "col" }, name)),
        ),
      ),
      h("tbody", {}, rows),
    ),
  );

/** A list's first page and a button for the next. With `columns` it is a table. `render` may be async. */
export async function paged({ path, items, fields, render, columns, whenEmpty }) {
  let page;
  async function next() {
    const fetched = await api.get(path, { ...fields, cursor: page?.nextCursor });
    const rendered = await Promise.all(fetched[items].map((item) => render(item)));
    page = fetched;
    return rendered;
  }
  const first = await next();
  if (!first.length) return whenEmpty;
  const list = columns ? table(columns, first) : h("div", { class: "stack tight" }, first);
  const more = button(
    "Load more",
    async () => {
      const added = await next();
      (list.querySelector("tbody") ?? list).append(...added);
      added[0]?.querySelector("a, button")?.focus();
      more.hidden = !page.hasMore;
    },
    "more",
  );
  more.hidden = !page.hasMore;
  return [list, more];
}
