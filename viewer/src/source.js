// The pane with the chosen function's source. It opens at the line that matters most.

import { byId, element, fill } from "./dom.js";
import { NONE } from "./forest.js";
import { baseName } from "./names.js";
import { SCOPE_KEYS } from "./session.js";
import { fileListing } from "./source_listing.js";
import { sumLines } from "./sums.js";
import { mountChoices } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @import { Sum } from "./sums.js" */
/** @typedef {Map<number, Map<number, Sum>>} LineSums By file and line. */

/**
 * The line that was chosen from the list of lines. Otherwise the hottest: by self if the function's
 * own code matters, and by total in a mere caller.
 *
 * @param {Session} session @param {number} fn @param {LineSums} files
 */
function mainLine(session, fn, files) {
  const { sites, functions } = session.profile;
  const site = parseInt(session.state.values.line, 10);
  const isOwn = site >= functions.firstSite[fn] && site < functions.firstSite[fn + 1];
  const chosen = isOwn && files.get(sites.file[site])?.get(sites.line[site]);
  if (chosen) return chosen;
  const { self, total } = session.sums()[fn];
  const top = session.sums().reduce((most, sum) => Math.max(most, sum.self.weight), 0);
  const kind = self.weight >= Math.min(top / 10, total.weight / 2) ? "self" : "total";
  const weight = (/** @type {Sum} */ sum) => (sum.id ? sum[kind].weight : -1);
  return [...files.values()]
    .flatMap((sums) => [...sums.values()])
    .reduce((best, sum) => (weight(sum) > weight(best) ? sum : best));
}

/** @param {Session} session @param {number} fn @param {LineSums} files */
function sourceParts(session, fn, files) {
  if (![...files.keys()].some(Boolean)) {
    const reason = files.size ? "The profile has no lines for this." : "No samples here.";
    return [element("p", "empty", reason)];
  }
  const most = [...files.values()]
    .flatMap((sums) => [...sums.values()])
    .reduce((weight, sum) => Math.max(weight, sum.total.weight), 0);
  const heat = { most, main: mainLine(session, fn, files) };
  const isHome = (/** @type {number} */ file) =>
    Number(file === session.profile.functions.file[fn]);
  const heads = ["Self", "Total", "Line"].map((title) => element("span", "number", title));
  return [
    element("div", "line heads", ...heads),
    ...[...files]
      .sort(([a], [b]) => isHome(b) - isHome(a) || a - b)
      .flatMap(([file, sums]) => fileListing(session, fn, file, sums, heat)),
  ];
}

/** They stand outside the listing, where scrolling cannot hide them. @param {Details} details @param {number} file */
function sourceRemark({ sources, files }, file) {
  const source = sources?.find((each) => each.file === file);
  if (source?.warning)
    return element("p", "remark warning", `${baseName(files[file])} ${source.warning}.`);
  const advice = source?.may_have_moved ? "; if it has moved, use --source-path OLD=NEW" : "";
  const absence = sources ? source?.absence : file > 0 && "it was left out";
  return absence ? element("p", "remark faint", `No source: ${absence}${advice}`) : null;
}

/** @param {Session} session */
export function mountSource(session) {
  const { state } = session;
  const [pane, place] = [byId("source"), byId("source-place")];
  const { details, functions } = session.profile;
  mountChoices(session, "source-tabs", "pane", [
    ["", "Source"],
    ["lines", "Hot lines"],
  ]);
  state.watch([...SCOPE_KEYS, "function", "line", "pane"], () => {
    byId("source-view").hidden = place.hidden = state.values.pane === "lines";
    const { fn, nodes } = session.subject();
    const files = sumLines(session.selection(), nodes);
    place.textContent = fn === NONE ? "" : baseName(details.files[functions.file[fn]]);
    byId("source-head").title = fn === NONE ? "" : details.files[functions.file[fn]];
    fill(
      byId("source-remarks"),
      [...files.keys()].map((file) => sourceRemark(details, file)),
    );
    fill(pane, sourceParts(session, fn, files));
    const top = /** @type {HTMLElement | null} */ (pane.querySelector(".hottest"))?.offsetTop ?? 0;
    pane.scrollTo(0, top < pane.clientHeight * 0.8 ? 0 : top - pane.clientHeight / 2);
  });
}
