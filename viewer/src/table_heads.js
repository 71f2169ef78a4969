// The heads of the function table, which sort it and widen its columns.

import { button, byId, element, fill, withAttributes } from "./dom.js";
import { onEdgeMove } from "./splitter.js";

/** @import { State } from "./state.js" */
/** @import { TableColumn } from "./table_columns.js" */

const LEAST_COLUMN_WIDTH = 50;

/** @param {TableColumn} column */
function holdsText({ classes }) {
  return classes === "name" || classes === "module";
}

/** @param {State} state @param {TableColumn[]} columns */
export function tableOrder({ values: { sort } }, columns) {
  const named = columns.find(({ title }) => title.toLowerCase() === sort.replace("-", ""));
  return { column: named ?? columns[0], isReversed: sort.startsWith("-") };
}

/** @param {HTMLElement} head @param {TableColumn} column */
function columnGrip(head, { classes, title }) {
  const [grip, { style }] = [element("span", "grip"), byId("functions")];
  onEdgeMove(grip, () => true, {
    move: (pixels) => {
      const width = Math.max(head.offsetWidth + pixels, LEAST_COLUMN_WIDTH);
      style.setProperty(`--${classes}-flex`, `0 0 ${width}px`);
    },
    reset: () => style.removeProperty(`--${classes}-flex`),
  });
  return withAttributes(grip, { role: "separator", tabindex: "0", title: `Width of ${title}` });
}

/** @param {State} state @param {TableColumn[]} columns */
export function mountTableHeads(state, columns) {
  const heads = columns.map((column) => {
    const sort = () => {
      const order = tableOrder(state, columns);
      const reverses = order.column === column && !order.isReversed;
      state.set({ sort: (reverses ? "-" : "") + column.title.toLowerCase() });
    };
    const head = element("div", column.classes, button("", sort, column.title));
    if (holdsText(column)) head.append(columnGrip(head, column));
    return withAttributes(head, { role: "columnheader", title: column.hint });
  });
  const [bar, rows] = [byId("function-heads"), byId("function-scroll")];
  fill(bar, heads);
  rows.addEventListener("scroll", () => (bar.scrollLeft = rows.scrollLeft));
  state.watch(["sort"], () => {
    const { column, isReversed } = tableOrder(state, columns);
    for (const head of heads) head.removeAttribute("aria-sort");
    withAttributes(heads[columns.indexOf(column)], {
      "aria-sort": holdsText(column) === isReversed ? "descending" : "ascending",
    });
  });
}
