// Which functions a pattern means, and the places in the call tree where they are.

import { NONE } from "./forest.js";
import { Cost } from "./selection.js";
import { entryOf } from "./sums.js";

/** @import { Profile } from "./profile.js" */
/** @import { Selection } from "./selection.js" */

/** The named classes of extended regular expressions, which JavaScript lacks. */
const LETTER_CLASSES = {
  alnum: "a-z\\d",
  alpha: "a-z",
  blank: " \\t",
  digit: "\\d",
  lower: "a-z",
  punct: "!-/:-@\\[-`{-~",
  space: "\\s",
  upper: "a-z",
  xdigit: "a-f\\d",
};

/** Null if it is none. @param {string} pattern */
function expressionOf(pattern) {
  // "[cut: 32-bit]" is a name here; as a class of letters it would match nearly all.
  if (/^\[[^\]]*\]?$/.test(pattern)) return null;
  for (const [name, letters] of Object.entries(LETTER_CLASSES))
    pattern = pattern.replaceAll(`[:${name}:]`, letters);
  try {
    return new RegExp(pattern, "i");
  } catch {
    return null;
  }
}

/**
 * As on the command line, a pattern that is literally part of some name means such names, and only
 * otherwise is it a regular expression. Letter case does not count.
 *
 * @param {string} pattern @param {string[][]} forms Each has a name for every candidate.
 */
export function matchNames(pattern, forms) {
  /** @param {(name: string) => boolean} test */
  const flag = (test) =>
    Uint8Array.from(forms[0], (_, at) => Number(forms.some((names) => test(names[at]))));
  const lower = pattern.toLowerCase();
  const literal = flag((name) => name.toLowerCase().includes(lower));
  const expression = literal.includes(1) ? null : expressionOf(pattern);
  return expression ? flag((name) => expression.test(name)) : literal;
}

/** A name matches whole, or as the page shortens it. @param {Profile} profile @param {string} pattern */
export function findMatches({ functions: { name, briefName }, forest }, pattern) {
  const functions = matchNames(pattern, [name, briefName]);
  const nodes = forest.outermostOf(functions);
  return { functions, nodes, leaves: forest.leavesUnder(nodes) };
}

/**
 * The frames of the flame graph that these nodes are part of, the largest first.
 *
 * @param {Selection} selection @param {number[]} nodes @param {"weight" | "before"} measure
 */
export function findPlaces(selection, nodes, measure) {
  const { fn, parent, count } = selection.forest;
  // Nodes are by line. Those with the same functions above them have one path; 0 is the root's.
  const pathOfNode = new Int32Array(count);
  const depths = [0];
  /** @type {Map<number, number>} */
  const paths = new Map();
  const pathOf = (/** @type {number} */ node) => {
    const unseen = [];
    for (; node !== NONE && !pathOfNode[node]; node = parent[node]) unseen.push(node);
    let path = node === NONE ? 0 : pathOfNode[node];
    const newPath = () => depths.push(depths[path] + 1) - 1;
    for (const step of unseen.reverse())
      path = pathOfNode[step] = entryOf(
        paths,
        path * selection.profile.functions.count + fn[step],
        newPath,
      );
    return path;
  };
  /** @type {Map<number, { id: string, fn: number, cost: Cost }>} */
  const places = new Map();
  for (const node of nodes.filter((each) => selection.reaches(each))) {
    const place = entryOf(places, pathOf(node), (path) => ({
      id: `${node}.${depths[path]}`,
      fn: fn[node],
      cost: new Cost(),
    }));
    selection.addTotal(place.cost, node);
  }
  return [...places.values()]
    .filter(({ cost }) => cost[measure] > 0)
    .sort((a, b) => b.cost[measure] - a.cost[measure]);
}
