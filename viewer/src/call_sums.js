// Costs by call, to and from one function.

import { Call, NONE } from "./forest.js";
import { entryOf, newSum } from "./sums.js";

/** @import { Selection } from "./selection.js" */
/** @import { Sum } from "./sums.js" */

/** @param {Sum} a @param {Sum} b */
const largestFirst = (a, b) =>
  b.total.weight - a.total.weight || b.total.before - a.total.before || a.id - b.id;

/** The stack at a node. It moves fastest through nodes that come in order. */
class StackCursor {
  /** @type {number[]} */
  nodes = [];

  /** @param {Selection} selection */
  constructor({ forest, profile }) {
    this.forest = forest;
    /** By function: how often it is on the stack. */
    this.counts = new Int32Array(profile.functions.count);
  }

  /** @param {number} node */
  moveTo(node) {
    const { nodes, counts } = this;
    const { fn, parent, end } = this.forest;
    const isAbove = (/** @type {number} */ other) => other <= node && node < end[other];
    while (nodes.length && !isAbove(nodes[nodes.length - 1])) counts[fn[nodes.pop() ?? 0]]--;
    const entered = [];
    for (const top = nodes.at(-1) ?? NONE; node !== top; node = parent[node]) entered.push(node);
    for (const each of entered.reverse()) {
      nodes.push(each);
      counts[fn[each]]++;
    }
  }
}

/**
 * The callers that a function was first entered from add up to its total. Those that only call it
 * again, further down a recursion, are given apart. A call is recursive if its callee is already on
 * the stack.
 *
 * @param {Selection} selection @param {number[]} nodes Of the function.
 */
export function sumCalls(selection, nodes) {
  const { fn, site, parent, end } = selection.forest;
  /** @type {Map<number, Sum>[]} */
  const [callers, recursive, callees] = [new Map(), new Map(), new Map()];
  /** @param {Map<number, Sum>} arcs @param {number} other @param {number} callee @param {boolean} isRecursive */
  const addArc = (arcs, other, callee, isRecursive) => {
    const arc = entryOf(arcs, other, newSum);
    arc.add(selection, callee);
    arc.flags |= selection.profile.sites.flags[site[callee]];
    if (isRecursive) arc.flags |= Call.RECURSIVE;
  };
  const children = [];
  let outermostEnd = 0;
  for (const node of nodes) {
    if (!selection.reaches(node)) continue;
    const isOutermost = node >= outermostEnd;
    if (isOutermost) outermostEnd = end[node];
    if (parent[node] !== NONE)
      addArc(isOutermost ? callers : recursive, fn[parent[node]], node, !isOutermost);
    for (let child = node + 1; child < end[node]; child = end[child]) children.push(child);
  }
  const stack = new StackCursor(selection);
  for (const child of Int32Array.from(children).sort()) {
    if (!selection.reaches(child)) continue;
    stack.moveTo(parent[child]);
    addArc(callees, fn[child], child, stack.counts[fn[child]] > 0);
  }
  const sorted = (/** @type {Map<number, Sum>} */ arcs) => [...arcs.values()].sort(largestFirst);
  return { callers: sorted(callers), recursive: sorted(recursive), callees: sorted(callees) };
}

/** The words for a set of Call flags. @param {number} flags */
export function callMarks(flags) {
  const marks = flags & Call.RECURSIVE ? ["recursive"] : [];
  if (flags & Call.INLINED) marks.push(flags & Call.REAL ? "partly inlined" : "inlined");
  if (flags & Call.INFERRED) marks.push("inferred");
  return marks;
}
