// The columns of the function table.

import { changeLabel, realChange } from "./changes.js";
import { element } from "./dom.js";
import { functionLabel, meter } from "./widgets.js";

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
    key: (row) => session.profile.names.distinct(row.id),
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

/** @param {Session} session @param {string} title @param {"self" | "total"} kind @returns {TableColumn} */
function changeColumn(session, title, kind) {
  const classes = "interval number";
  const compared = (/** @type {FunctionSum} */ row) => ({ fn: row.id, kind, cost: row[kind] });
  return {
    title,
    hint: `Of ${kind}. Significant changes come first`,
    classes,
    key: (row) => {
      const size = Math.abs(row[kind].weight - row[kind].before);
      return realChange(session, compared(row)) ? size : -1 / (1 + size);
    },
    cell: (row) => changeLabel(session, compared(row), classes),
  };
}

/** @param {Session} session @returns {TableColumn[]} */
function comparisonColumns(session) {
  return [
    changeColumn(session, "Self change", "self"),
    changeColumn(session, "Total change", "total"),
    nameColumn(session),
    amountColumn(session, "Before", "Self, before", (row) => row.self.before),
    amountColumn(session, "After", "Self, after", (row) => row.self.weight),
    amountColumn(session, "Total", "With all that it calls, after", (row) => row.total.weight),
  ];
}

/** The first is the one to sort by at the start. @param {Session} session */
export function tableColumns(session) {
  return session.profile.isComparison ? comparisonColumns(session) : profileColumns(session);
}
