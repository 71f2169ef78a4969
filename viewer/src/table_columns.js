// The columns of the function table.

import { element, withAttributes } from "./dom.js";
import { formatDifference, formatGrowth } from "./format.js";
import { changeTone, functionLabel, meter } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @import { FunctionSum } from "./sums.js" */

/**
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {string} hint
 * @property {string} classes
 * @property {(row: FunctionSum) => number | string} key Numbers sort from the largest, and text from A.
 * @property {(row: FunctionSum) => HTMLElement} cell
 */

/** @param {Session} session @returns {TableColumn} */
function nameColumn(session) {
  return {
    title: "Function",
    hint: "Inlined calls count as functions",
    classes: "name",
    key: (row) => session.profile.functions.name[row.id],
    cell: (row) => functionLabel(session, row.id),
  };
}

/**
 * @param {Session} session @param {string} title @param {string} hint
 * @param {(row: FunctionSum) => number} key @returns {TableColumn}
 */
function amountColumn(session, title, hint, key, tone = "") {
  const classes = "amount number";
  const cell = (/** @type {FunctionSum} */ row) =>
    key(row)
      ? element("span", `${classes} ${tone}`, session.amount(key(row)))
      : element("span", `${classes} faint`, "–");
  return { title, hint, classes, key, cell };
}

/** @param {Session} session @returns {TableColumn[]} */
function profileColumns(session) {
  const { profile } = session;
  /** @type {(title: string, hint: string, key: (row: FunctionSum) => number) => TableColumn} */
  const meterColumn = (title, hint, key) => {
    return { title, hint, classes: "meter number", key, cell: (row) => meter(session, key(row)) };
  };
  const blocked = (/** @type {FunctionSum} */ row) => row.total.blocked;
  const running = (/** @type {FunctionSum} */ row) => row.total.weight - row.total.blocked;
  /** @type {TableColumn} */
  const module = {
    title: "Module",
    hint: "The program or library",
    classes: "module",
    key: (row) => profile.moduleOf(row.id),
    cell: (row) => element("span", "module clip faint", profile.moduleOf(row.id)),
  };
  const last = profile.hasBlocked
    ? [
        amountColumn(session, "Running", "The part of the total on a CPU", running),
        amountColumn(session, "Waiting", "The part of the total off it", blocked, "waiting"),
      ]
    : [module];
  return [
    meterColumn("Self", "In the function's own code", (row) => row.self.weight),
    meterColumn("Total", "With all that it calls", (row) => row.total.weight),
    nameColumn(session),
    ...last,
  ];
}

/** @param {Session} session @param {Comparison} comparison @returns {TableColumn[]} */
function comparisonColumns(session, { functions }) {
  const { unit } = session.profile.details;
  const difference = (/** @type {FunctionSum} */ { self }) => self.weight - self.before;
  const changeCell = (/** @type {FunctionSum} */ row) => {
    const { low = 0, high = 0, significant } = functions[row.id] ?? {};
    if (!difference(row)) return element("span", "interval number faint", "–");
    const cell = element(
      "span",
      `interval number ${changeTone(significant ? difference(row) : 0)}`,
      formatDifference(difference(row), unit),
      significant ? ` (${formatGrowth(row.self)})` : " (noise)",
    );
    const bounds = [low, high].map((bound) =>
      formatDifference(unit === "seconds" ? bound * 1e9 : bound, unit),
    );
    return withAttributes(cell, { title: `Between ${bounds.join(" and ")}` });
  };
  return [
    {
      title: "Change",
      hint: "Of self. Significant changes come first",
      classes: "interval number",
      key: (row) => {
        const size = Math.abs(difference(row));
        return functions[row.id]?.significant ? size : -1 / (1 + size);
      },
      cell: changeCell,
    },
    amountColumn(session, "Before", "Self, before", (row) => row.self.before),
    amountColumn(session, "After", "Self, after", (row) => row.self.weight),
    amountColumn(session, "Total", "With all that it calls, after", (row) => row.total.weight),
    nameColumn(session),
  ];
}

/** The first is the one to sort by at the start. @param {Session} session */
export function tableColumns(session) {
  const { comparison } = session.profile.details;
  return comparison ? comparisonColumns(session, comparison) : profileColumns(session);
}
