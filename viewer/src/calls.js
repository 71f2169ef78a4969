// One function between its direct callers and its direct callees.

import { button, byId, element, fill } from "./dom.js";
import { NONE } from "./forest.js";
import { formatCount, formatDifference, formatGrowth, formatShare } from "./format.js";
import { listedName } from "./names.js";
import { SCOPE_KEYS } from "./session.js";
import { callMarks, sumCalls } from "./sums.js";
import { changeTone, functionLabel, functionPlace, meter } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @import { Amounts, Sum } from "./sums.js" */

const FIRST_CALLS = 5; // the rest are behind a button, so that both lists stay in sight
const MOST_CALLS = 500; // for each press of it

/** @param {Session} session @param {Sum} arc @param {string[]} marks */
function arcRow(session, { id, total, flags }, marks) {
  const { isComparison, details } = session.profile;
  const choose = () => {
    session.state.set({ function: String(id) });
    byId("calls").querySelector("strong")?.focus({ preventScroll: true });
  };
  const figure = isComparison
    ? element(
        "span",
        `amount number ${changeTone(total.change)}`,
        formatDifference(total.weight - total.before, details.unit),
      )
    : meter(session, total.weight);
  return button("row", choose, figure, functionLabel(session, id, [...marks, ...callMarks(flags)]));
}

/** @param {Session} session @param {Sum[]} arcs @param {string[]} marks @returns {HTMLElement[]} */
function arcRows(session, arcs, marks = [], most = FIRST_CALLS) {
  const shown = arcs.length > most + 1 ? most : arcs.length;
  const rows = arcs.slice(0, shown).map((arc) => arcRow(session, arc, marks));
  if (shown === arcs.length) return rows;
  const expand = () => {
    const rest = arcRows(session, arcs.slice(shown), marks, MOST_CALLS);
    more.replaceWith(...rest);
    rest[0].focus();
  };
  const more = button("row faint", expand, `${formatCount(arcs.length - shown)} more…`);
  return [...rows, more];
}

/** @param {Session} session @param {number} fn */
function subjectCard(session, fn) {
  const { self, total } = session.sums()[fn];
  const figure = (/** @type {Amounts} */ cost) =>
    session.profile.isComparison
      ? `${session.amount(cost.weight)} (${formatGrowth(cost)})`
      : `${formatShare(cost.weight / session.selection().whole.weight)} (${session.amount(cost.weight)})`;
  const whole = session.profile.functions.name[fn];
  const listed = listedName(session.profile.functions, fn);
  const name = element("strong", "", listed);
  name.tabIndex = -1;
  return element(
    "div",
    "subject",
    name,
    element("p", "faint", functionPlace(session, fn)),
    element("p", "", `Self ${figure(self)} · Total ${figure(total)}`),
    total.blocked > 0 && element("p", "waiting", `Waiting for ${session.amount(total.blocked)}`),
    listed !== whole && element("details", "", element("summary", "", "Whole name"), whole),
  );
}

/** @param {Session} session */
export function mountCalls(session) {
  const pane = byId("calls");
  /** @param {string} id @param {string} title @param {HTMLElement[]} rows */
  const list = (id, title, rows) =>
    rows.length > 0 && element("div", id, element("h3", "", title), ...rows);
  session.state.watch([...SCOPE_KEYS, "function", "theme"], () => {
    const { fn, nodes } = session.subject();
    if (fn === NONE) return fill(pane, [element("p", "empty", "No samples here.")]);
    const { callers, recursive, callees } = sumCalls(session.selection(), nodes);
    fill(pane, [
      subjectCard(session, fn),
      list("callers", "Called by", [
        ...arcRows(session, callers),
        ...arcRows(session, recursive, ["recursive"]),
      ]),
      list("callees", "Calls", arcRows(session, callees)),
    ]);
    pane.scrollTop = 0;
  });
}
