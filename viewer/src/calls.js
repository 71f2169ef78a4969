// One function between its direct callers and its direct callees.

import { callMarks, sumCalls } from "./call_sums.js";
import { changeLabel } from "./changes.js";
import { button, byId, element, fill } from "./dom.js";
import { NONE } from "./forest.js";
import { formatCount, formatShare } from "./format.js";
import { SCOPE_KEYS } from "./session.js";
import { functionLabel, functionPlace, functionTags, meter } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @import { Sum } from "./sums.js" */

const FIRST_CALLS = 5; // the rest are behind a button, so that both lists stay in sight
const MOST_CALLS = 500; // for each press of it

/** @param {Session} session @param {Sum} arc @param {number} callee */
function arcRow(session, { id, total, flags }, callee) {
  const choose = () => {
    session.state.set({ function: String(id) });
    byId("calls").querySelector("strong")?.focus({ preventScroll: true });
  };
  const figure = session.profile.isComparison
    ? changeLabel(session, { fn: callee, kind: "total", cost: total }, "interval number")
    : meter(session, total.weight);
  return button("row", choose, figure, functionLabel(session, id, callMarks(flags)));
}

/** @param {Session} session @param {Sum[]} arcs @param {number} [callee] If they are its callers. @returns {HTMLElement[]} */
function arcRows(session, arcs, callee, most = FIRST_CALLS) {
  const shown = arcs.length > most + 1 ? most : arcs.length;
  const rows = arcs.slice(0, shown).map((arc) => arcRow(session, arc, callee ?? arc.id));
  if (shown === arcs.length) return rows;
  const expand = () => {
    const rest = arcRows(session, arcs.slice(shown), callee, MOST_CALLS);
    more.replaceWith(...rest);
    rest[0].focus();
  };
  const more = button("row faint", expand, `${formatCount(arcs.length - shown)} more…`);
  return [...rows, more];
}

/** @param {Session} session @param {number} fn */
function subjectCard(session, fn) {
  const { names, functions, isComparison } = session.profile;
  const sum = session.sums()[fn];
  /** @param {string} title @param {"self" | "total"} kind */
  const figure = (title, kind) => {
    const cost = sum[kind];
    const amount = session.amount(cost.weight);
    if (isComparison)
      return element("p", "", `${title} ${amount} · `, changeLabel(session, { fn, kind, cost }));
    const share = formatShare(cost.weight / session.selection().whole.weight);
    return element("span", "figure", `${title} ${share} (${amount})`);
  };
  const name = element("strong", "", names.distinct(fn));
  name.tabIndex = -1;
  return element(
    "div",
    "subject",
    name,
    element("p", "faint", functionPlace(session, fn), " ", ...functionTags(session, fn)),
    figure("Self", "self"),
    figure("Total", "total"),
    sum.total.blocked > 0 &&
      element("p", "waiting", `Waiting for ${session.amount(sum.total.blocked)}`),
    names.listed[fn] !== functions.name[fn] &&
      element("details", "", element("summary", "", "Whole name"), functions.name[fn]),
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
        ...arcRows(session, callers, fn),
        ...arcRows(session, recursive, fn),
      ]),
      list("callees", "Calls", arcRows(session, callees)),
    ]);
    pane.scrollTop = 0;
  });
}
