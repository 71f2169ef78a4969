// A function's lines in one file, each with its share. Without the text it still lists them.

import { element } from "./dom.js";
import { formatShare } from "./format.js";
import { baseName } from "./names.js";
import { tinted } from "./syntax.js";

/** @import { Session } from "./session.js" */
/** @import { Sum } from "./sums.js" */
/** @typedef {{ most: number, main: Sum }} Heat The largest total, and the line to stand out. */

const LEAST_LOOP_WORK = 0.05;
const LINES_AROUND = 6;
const LONGEST_HEAD = 60; // from a declaration to its first sampled line

/** The text of a line, if the page has it. @param {Source | undefined} source @param {number} number */
export function lineText(source, number) {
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

/** @param {Session} session @param {number} number @param {Sum | undefined} sum @param {string | undefined} text @param {Heat} heat */
function lineRow(session, number, sum, text, { most, main }) {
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
  row.classList.toggle("hottest", sum === main);
  row.title = `Self ${session.amount(sum.self.weight)}, total ${session.amount(sum.total.weight)}`;
  return row;
}

/** The loops that a function has in a file. @param {Session} session @param {number} fn @param {number} file */
function loopsOf(session, fn, file) {
  const [{ details }, { tallies }] = [session.profile, session.selection()];
  return (details.loops ?? []).filter(
    (loop) =>
      tallies[loop.total] &&
      loop.name === details.names[fn] &&
      loop.file === baseName(details.files[file]),
  );
}

/** In the words of `sonde annotate`. @param {Session} session @param {Loop} loop */
function loopMark(session, loop) {
  const { tallies, whole } = session.selection();
  const self = tallies[loop.self];
  const vectors = loop.vectors.filter(({ tally }) => tallies[tally]);
  const vector = vectors.reduce((sum, { tally }) => sum + tallies[tally], 0);
  /** @param {number} weight @param {string} kind */
  const work = (weight, kind) =>
    weight / self >= LEAST_LOOP_WORK ? [`${Math.round((100 * weight) / self)}% ${kind}`] : [];
  const clauses = [
    `${self ? formatShare(self / whole.weight) : "no"} self, ${formatShare(tallies[loop.total] / whole.weight)} total`,
    [
      ...work(vector, `vector (${vectors.at(-1)?.bits}-bit)`),
      ...work(tallies[loop.scalar], "scalar"),
    ].join(", "),
    loop.is_unoptimised && "unoptimised",
  ];
  const lines = loop.last > loop.first ? `${loop.first}-${loop.last}` : loop.first;
  return element("div", "loop-mark", `loop ${lines}: ${clauses.filter(Boolean).join("; ")}`);
}

/** @param {Session} session @param {number} fn @param {number} file @param {Map<number, Sum>} sums @param {Heat} heat */
export function fileListing(session, fn, file, sums, heat) {
  const { details, functions } = session.profile;
  const source = details.sources?.find((each) => each.file === file);
  const isHome = file === functions.file[fn];
  const listing = element("div", source?.warning ? "listing doubtful" : "listing");
  const loops = loopsOf(session, fn, file);
  let previous = 0;
  for (const number of linesToShow(source, [...sums.keys()], isHome ? functions.line[fn] : 0)) {
    if (source?.excerpts.length && previous && number > previous + 1)
      listing.append(element("div", "line gap", element("span", "number", "⋯")));
    const around = loops.filter(({ first, last }) => first <= number && number <= last);
    const row = lineRow(session, number, sums.get(number), lineText(source, number), heat);
    if (around.length) row.style.setProperty("--loops", String(around.length));
    listing.append(
      ...around.filter(({ first }) => first > previous).map((loop) => loopMark(session, loop)),
      row,
    );
    previous = number;
  }
  return [!isHome && file > 0 && element("p", "remark clip", details.files[file]), listing];
}
