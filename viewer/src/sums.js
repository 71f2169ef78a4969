// Costs by function, by call and by line. A sample counts once in each, however often a recursion
// puts it on the stack: a node is skipped while the last one counted still encloses it.

import { Call, Kind, NONE } from "./forest.js";
import { Cost } from "./selection.js";

/** @import { Selection } from "./selection.js" */

export class Sum {
  self = new Cost();
  total = new Cost();
  /** Of Call. */
  flags = 0;
  countedUntil = 0;

  /** @param {number} id Of a function, or the number of a line. */
  constructor(id) {
    this.id = id;
  }

  /** Nodes must come in order. @param {Selection} selection @param {number} node */
  add(selection, node) {
    const { end, firstLeaf } = selection.forest;
    if (firstLeaf[node + 1] > firstLeaf[node]) selection.addSelf(this.self, node);
    if (node < this.countedUntil) return;
    selection.addTotal(this.total, node);
    this.countedUntil = end[node];
  }
}

/** @template V @param {Map<number, V>} map @param {number} key @param {(key: number) => V} make */
export function entryOf(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make(key)));
  return value;
}

/** @param {number} id */
const newSum = (id) => new Sum(id);

/** @param {Sum} a @param {Sum} b */
const largestFirst = (a, b) =>
  b.total.weight - a.total.weight || b.total.before - a.total.before || a.id - b.id;

/** @typedef {{ weight: number, before: number, blocked: number }} Amounts */
/** @typedef {{ id: number, self: Amounts, total: Amounts }} FunctionSum */

/**
 * By function, the totals of running sums by leaf, over some whole trees. This loop sees every node
 * of the page, so it does what Sum.add does in flat arrays.
 *
 * @param {Selection} selection @param {Float64Array} sums @param {number} from @param {number} to
 */
function sumTotals({ forest, profile }, sums, from, to) {
  const { fn, end, firstLeaf } = forest;
  const totals = new Float64Array(profile.functions.count);
  const countedUntil = new Int32Array(profile.functions.count);
  for (let node = from; node < to; node++) {
    const id = fn[node];
    if (node < countedUntil[id]) continue;
    countedUntil[id] = end[node];
    totals[id] += sums[firstLeaf[end[node]]] - sums[firstLeaf[node]];
  }
  return totals;
}

/** By function, over some leaves. @param {Selection} selection @param {number} from @param {number} to */
function sumSelves({ forest, profile, weight }, from, to) {
  const { fn, leafNode } = forest;
  const selves = new Float64Array(profile.functions.count);
  for (let leaf = from; leaf < to; leaf++)
    selves[fn[leafNode[leaf]]] += weight[leaf + 1] - weight[leaf];
  return selves;
}

/** By function. @param {Selection} selection @returns {FunctionSum[]} */
export function sumFunctions(selection) {
  const { forest, functions, leaves, baseLeaves, baseRuns, ownRuns, hasBlocked } =
    selection.profile;
  const baseNodes = baseLeaves ? forest.leafNode[baseLeaves - 1] + 1 : 0;
  const self = sumSelves(selection, baseLeaves, leaves);
  const selfBefore = sumSelves(selection, 0, baseLeaves);
  const total = sumTotals(selection, selection.weight, baseNodes, forest.count);
  const totalBefore = sumTotals(selection, selection.weight, 0, baseNodes);
  const blocked = sumTotals(selection, selection.blocked, baseNodes, hasBlocked ? forest.count : 0);
  /** @param {number} weight @param {number} before @param {number} waited */
  const means = (weight, before, waited) => ({
    weight: weight / ownRuns.length,
    before: before / (baseRuns.length || 1),
    blocked: waited / ownRuns.length,
  });
  return functions.name.map((_, id) => ({
    id,
    self: means(self[id], selfBefore[id], functions.kind[id] === Kind.BLOCKED ? self[id] : 0),
    total: means(total[id], totalBefore[id], blocked[id]),
  }));
}

/**
 * The callers that a function was first entered from add up to its total. Those that only call it
 * again, further down a recursion, are given apart.
 *
 * @param {Selection} selection @param {number[]} nodes Of the function.
 */
export function sumCalls(selection, nodes) {
  const { fn, site, parent, end } = selection.forest;
  /** @type {Map<number, Sum>[]} */
  const [callers, recursive, callees] = [new Map(), new Map(), new Map()];
  /** @param {Map<number, Sum>} arcs @param {number} other @param {number} callee */
  const addArc = (arcs, other, callee) => {
    const arc = entryOf(arcs, other, newSum);
    arc.add(selection, callee);
    arc.flags |= selection.profile.sites.flags[site[callee]];
  };
  const children = [];
  let outermostEnd = 0;
  for (const node of nodes) {
    if (!selection.reaches(node)) continue;
    const isOutermost = node >= outermostEnd;
    if (isOutermost) outermostEnd = end[node];
    if (parent[node] !== NONE) addArc(isOutermost ? callers : recursive, fn[parent[node]], node);
    for (let child = node + 1; child < end[node]; child = end[child]) children.push(child);
  }
  for (const child of Int32Array.from(children).sort())
    if (selection.reaches(child)) addArc(callees, fn[child], child);
  const sorted = (/** @type {Map<number, Sum>} */ arcs) => [...arcs.values()].sort(largestFirst);
  return { callers: sorted(callers), recursive: sorted(recursive), callees: sorted(callees) };
}

/**
 * By file, then by line. The runs before a change are left out: theirs were other lines.
 *
 * @param {Selection} selection @param {number[]} nodes Of a function.
 */
export function sumLines(selection, nodes) {
  const { sites, baseLeaves } = selection.profile;
  /** @type {Map<number, Map<number, Sum>>} */
  const files = new Map();
  for (const node of nodes) {
    if (selection.forest.firstLeaf[node] < baseLeaves || !selection.reaches(node)) continue;
    const site = selection.forest.site[node];
    const lines = entryOf(files, sites.file[site], () => new Map());
    entryOf(lines, sites.line[site], newSum).add(selection, node);
  }
  return files;
}

/** The words for a set of Call flags. @param {number} flags */
export function callMarks(flags) {
  const marks = [];
  if (flags & Call.INLINED) marks.push(flags & Call.REAL ? "partly inlined" : "inlined");
  if (flags & Call.INFERRED) marks.push("inferred");
  return marks;
}
