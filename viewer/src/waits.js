// What the threads waited for, by calling line, and the time in I/O, by file.

import { byId, element, fill, withAttributes } from "./dom.js";
import { formatAmount, formatCount } from "./format.js";
import { SCOPE_KEYS } from "./session.js";
import { wholeRunTag } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @typedef {[head: string, classes: string, cell: (site: WaitSite) => string, isOfRun?: boolean]} WaitColumn */

const MOST_WAIT_ROWS = 200;
const COUNT_MARKS = { exact: "", estimate: "~", lower_bound: "≥ " };

/** @param {number | null} seconds */
function waitTime(seconds) {
  return seconds ? formatAmount(seconds * 1e9, "seconds") : "";
}

/** @param {WaitSite} site */
function waitObject({ kind, object }) {
  if (kind === "file" || kind === "terminal") return object ?? "[other files]";
  if (kind === "unidentified" || kind === "unknown") return `[${kind}]`;
  if (kind === "thread") return "end of thread";
  if (object === null) return kind;
  return kind === "socket" ? `${object} socket` : `${kind} ${object}`;
}

/** @param {WaitSite} site */
function waitHolder({ holder }) {
  if (!holder) return "";
  const others = holder.others ? ` and ${formatCount(holder.others)} more` : "";
  return `${holder.name ?? "thread"} ${holder.tid}${others}`;
}

/** @param {WaitSite} site */
function waitSource({ file, line }) {
  return (file?.replace(/.*\//s, "") ?? "") + (line ? `:${line}` : "");
}

/** @type {WaitColumn[]} */
const WAIT_COLUMNS = [
  ["Blocked", "number", (site) => waitTime(site.blocked)],
  [
    "Waits",
    "number",
    ({ count, count_is: mark }) => (count && mark ? COUNT_MARKS[mark] + formatCount(count) : ""),
    true,
  ],
  [
    "Longest",
    "number",
    ({ longest, count_is: mark }) =>
      (longest && mark === "lower_bound" ? COUNT_MARKS[mark] : "") + waitTime(longest),
    true,
  ],
  ["Waiting in", "", (site) => site.syscall ?? "unknown"],
  ["For", "", waitObject],
  ["Held by", "", waitHolder, true],
  ["Function", "", (site) => site.name ?? ""],
  ["Source", "faint", waitSource],
];

/** @type {WaitColumn[]} */
const IO_COLUMNS = [
  ["I/O time", "number", (site) => waitTime(site.running + site.blocked)],
  ["Running", "number", (site) => waitTime(site.running)],
  ["Blocked", "number", (site) => waitTime(site.blocked)],
  ["Mostly in", "", (site) => site.syscall ?? "", true],
  ["File", "", waitObject],
  ["Function", "", (site) => site.name ?? "", true],
  ["Source", "faint", waitSource, true],
];

/** @param {string} title @param {WaitColumn[]} columns @param {WaitSite[]} sites */
function waitTable(title, columns, sites) {
  const heads = columns.map(([head, classes, , isOfRun]) =>
    withAttributes(element("th", classes, head, isOfRun ? wholeRunTag() : null), { scope: "col" }),
  );
  const rows = sites
    .slice(0, MOST_WAIT_ROWS)
    .map((site) =>
      element("tr", "", ...columns.map(([, classes, cell]) => element("td", classes, cell(site)))),
    );
  return (
    rows.length > 0 &&
    element("table", "", element("caption", "", title), element("tr", "", ...heads), ...rows)
  );
}

/**
 * The rows with the times of the selection. src/report/html/waits.h says how parts count.
 *
 * @param {Session} session @param {WaitSite[]} all @param {"site" | "file"} table
 */
function selectedWaits(session, all, table) {
  const [{ waitParts }, { tallies }] = [session.profile, session.selection()];
  const unselected = tallies.map((weight) => -weight);
  for (const { tally, weight } of waitParts) unselected[tally] += weight;
  const rows = all.map((site) => ({ ...site, blocked: 0, running: 0 }));
  for (const { tally, isBlocked, weight, [table]: row } of waitParts) {
    const isCut = unselected[tally] >= 1;
    const time = isCut ? (weight ? 0 : tallies[tally]) : weight;
    if (rows[row]) rows[row][isBlocked ? "blocked" : "running"] += time / 1e9;
  }
  return rows;
}

/** Those that have any, the largest first. @param {WaitSite[]} sites @param {(site: WaitSite) => number} time */
function byWaitTime(sites, time) {
  return sites.filter(time).sort((a, b) => time(b) - time(a));
}

/** @param {Session} session */
export function mountWaits(session) {
  const { state, profile } = session;
  const { wait_sites: sites = [], io = [] } = profile.details;
  state.watch([...SCOPE_KEYS, "view"], () => {
    if (state.values.view !== "waits") return;
    const waits = byWaitTime(selectedWaits(session, sites, "site"), (site) => site.blocked);
    const files = byWaitTime(
      selectedWaits(session, io, "file"),
      (site) => site.blocked + site.running,
    );
    const remark =
      waits.length || files.length
        ? "These are the heaviest. ~ marks an estimate."
        : "No waits here.";
    fill(byId("waits-view"), [
      waitTable("Waits by calling line", WAIT_COLUMNS, waits),
      waitTable("I/O by file", IO_COLUMNS, files),
      element("p", "faint", remark),
    ]);
  });
}
