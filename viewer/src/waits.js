// What the threads waited for, by calling line, and the time in I/O, by file: of the whole run.

import { byId, element, fill, withAttributes } from "./dom.js";
import { formatAmount, formatCount } from "./format.js";
import { wholeRunTag } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @typedef {[head: string, classes: string, cell: (site: WaitSite) => string]} WaitColumn */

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
  ],
  [
    "Longest",
    "number",
    ({ longest, count_is: mark }) =>
      (longest && mark === "lower_bound" ? COUNT_MARKS[mark] : "") + waitTime(longest),
  ],
  ["Waiting in", "", (site) => site.syscall ?? "unknown"],
  ["For", "", waitObject],
  ["Held by", "", waitHolder],
  ["Function", "", (site) => site.name ?? ""],
  ["Source", "faint", waitSource],
];

/** @type {WaitColumn[]} */
const IO_COLUMNS = [
  ["I/O time", "number", (site) => waitTime(site.running + site.blocked)],
  ["Running", "number", (site) => waitTime(site.running)],
  ["Blocked", "number", (site) => waitTime(site.blocked)],
  ["Mostly in", "", (site) => site.syscall ?? ""],
  ["File", "", waitObject],
  ["Function", "", (site) => site.name ?? ""],
  ["Source", "faint", waitSource],
];

/** @param {string} title @param {WaitColumn[]} columns @param {WaitSite[]} sites */
function waitTable(title, columns, sites) {
  const heads = columns.map(([head, classes]) =>
    withAttributes(element("th", classes, head), { scope: "col" }),
  );
  const rows = sites.map((site) =>
    element("tr", "", ...columns.map(([, classes, cell]) => element("td", classes, cell(site)))),
  );
  return (
    rows.length > 0 &&
    element(
      "table",
      "",
      element("caption", "", title, wholeRunTag()),
      element("tr", "", ...heads),
      ...rows,
    )
  );
}

/** @param {Session} session */
export function mountWaits({ profile }) {
  const { wait_sites: sites = [], io = [] } = profile.details;
  const waits = sites.filter((site) => site.blocked).sort((a, b) => b.blocked - a.blocked);
  fill(byId("waits-view"), [
    waitTable("Waits by calling line", WAIT_COLUMNS, waits),
    waitTable("I/O by file", IO_COLUMNS, io),
    element("p", "faint", "These are the heaviest of the whole run. ~ marks an estimate."),
  ]);
}
