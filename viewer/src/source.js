// A function's source, with each line's share. Without the text it still lists the lines.

import { byId, element, fill } from "./dom.js";
import { NONE } from "./forest.js";
import { formatShare } from "./format.js";
import { baseName } from "./names.js";
import { SCOPE_KEYS } from "./session.js";
import { sumLines } from "./sums.js";
import { tinted } from "./syntax.js";

/** @import { Session } from "./session.js" */
/** @import { Sum } from "./sums.js" */

const LINES_AROUND = 6;
const LONGEST_HEAD = 60; // from a declaration to its first sampled line

/** The text of a line, if the page has it. @param {Source | undefined} source @param {number} number */
function lineText(source, number) {
  const excerpt = source?.excerpts.findLast(({ first }) => first <= number);
  return excerpt?.lines[number - excerpt.first];
}

/** @param {Source | undefined} source @param {number[]} sampled @param {number} declared */
function linesToShow(source, sampled, declared) {
  const shown = new Set(sampled);
  /** @param {number} from @param {number} to */
  const show = (from, to) => {
    for (let number = from; number <= to; number++)
      if (lineText(source, number) !== undefined) shown.add(number);
  };
  for (const number of sampled.filter(Boolean)) {
    const isNearHead = declared > 0 && number >= declared && number - declared < LONGEST_HEAD;
    show(isNearHead ? declared - 1 : number - LINES_AROUND, number + LINES_AROUND);
  }
  return [...shown].sort((a, b) => a - b);
}

/** @param {Session} session @param {number} number @param {Sum | undefined} sum @param {string | undefined} text @param {number} most */
function lineRow(session, number, sum, text, most) {
  const share = (weight = 0) =>
    weight ? formatShare(weight / session.selection().whole.weight, 2) : "";
  const row = element(
    "div",
    "line",
    element("span", "number", share(sum?.self.weight)),
    element("span", "number faint", share(sum?.total.weight)),
    element("span", "number faint", number ? String(number) : ""),
    number ? tinted(text ?? "") : element("code", "comment", "(code without a line)"),
  );
  if (!sum) return row;
  row.style.setProperty("--heat", `${8 + (67 * sum.total.weight) / most}%`);
  row.classList.toggle("hottest", sum.total.weight === most);
  row.title = `Self ${session.amount(sum.self.weight)}, total ${session.amount(sum.total.weight)}`;
  return row;
}

/** The loops that a function has in a file. @param {Session} session @param {number} fn @param {number} file */
function loopsOf(session, fn, file) {
  const { details } = session.profile;
  return (details.loops ?? []).filter(
    (loop) => loop.name === details.names[fn] && loop.file === baseName(details.files[file]),
  );
}

/** @param {Loop} loop */
function loopMark(loop) {
  const mark = element("div", "loop-mark", loop.mark);
  mark.title = "Shares of the whole run, whatever is selected";
  return mark;
}

/** @param {Session} session @param {number} fn @param {number} file @param {Map<number, Sum>} sums @param {number} most */
function fileListing(session, fn, file, sums, most) {
  const { details, functions } = session.profile;
  const source = details.sources?.find((each) => each.file === file);
  const isHome = file === functions.file[fn];
  const listing = element("div", "listing");
  const loops = loopsOf(session, fn, file);
  let previous = 0;
  for (const number of linesToShow(source, [...sums.keys()], isHome ? functions.line[fn] : 0)) {
    if (source?.excerpts.length && previous && number > previous + 1)
      listing.append(element("div", "line gap", element("span", "number", "⋯")));
    const around = loops.filter(({ first, last }) => first <= number && number <= last);
    const row = lineRow(session, number, sums.get(number), lineText(source, number), most);
    if (around.length) row.style.setProperty("--loops", String(around.length));
    listing.append(...around.filter(({ first }) => first > previous).map(loopMark), row);
    previous = number;
  }
  const absence = details.sources ? source?.absence : "it was left out";
  return [
    !isHome && file > 0 && element("p", "remark clip", details.files[file]),
    absence ? element("p", "remark faint", `No source: ${absence}`) : null,
    source?.warning ? element("p", "remark warning", `This file ${source.warning}.`) : null,
    listing,
  ];
}

/** @param {Session} session @param {number} fn @param {number[]} nodes */
function sourceParts(session, fn, nodes) {
  const files = [...sumLines(session.selection(), nodes)];
  if (!files.some(([file]) => file)) {
    const reason = files.length ? "The profile has no lines for this." : "No samples here.";
    return [element("p", "empty", reason)];
  }
  const most = files
    .flatMap(([, sums]) => [...sums.values()])
    .reduce((weight, sum) => Math.max(weight, sum.total.weight), 0);
  const isHome = (/** @type {number} */ file) =>
    Number(file === session.profile.functions.file[fn]);
  const heads = ["Self", "Total", "Line"].map((title) => element("span", "number", title));
  return [
    element("div", "line heads", ...heads),
    ...files
      .sort(([a], [b]) => isHome(b) - isHome(a) || a - b)
      .flatMap(([file, sums]) => fileListing(session, fn, file, sums, most)),
  ];
}

/** @param {Session} session */
export function mountSource(session) {
  const [pane, place] = [byId("source"), byId("source-place")];
  const { details, functions } = session.profile;
  session.state.watch([...SCOPE_KEYS, "function"], () => {
    const { fn, nodes } = session.subject();
    place.title = fn === NONE ? "" : details.files[functions.file[fn]];
    place.textContent = baseName(place.title);
    fill(pane, sourceParts(session, fn, nodes));
    const hottest = /** @type {HTMLElement | null} */ (pane.querySelector(".hottest"));
    const top = hottest?.offsetTop ?? 0;
    pane.scrollTo(0, top < pane.clientHeight * 0.8 ? 0 : top - pane.clientHeight / 2);
  });
}
