// Costs by function, by call and by line. A sample counts once in each, however often a recursion
// puts it on the stack: a node is skipped while the last one counted still encloses it.

import { Call, Kind, NONE } from "./forest.js";
import { Cost } from "./tally.js";

/** @import { Tally } from "./tally.js" */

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

  /** Nodes must come in order. @param {Tally} tally @param {number} node */
  add(tally, node) {
    const { end, firstLeaf } = tally.forest;
    if (firstLeaf[node + 1] > firstLeaf[node]) tally.addSelf(this.self, node);
    if (node < this.countedUntil) return;
    tally.addTotal(this.total, node);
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

const [SELF, TOTAL, BLOCKED, COUNTED_UNTIL, SLOTS] = [0, 1, 2, 3, 4];

/**
 * Sum.add over some whole trees, in one flat array: this loop sees every node of the page.
 *
 * @param {Tally} tally @param {number} from @param {number} to
 */
function sumTrees({ forest, profile, weight, blocked }, from, to) {
  const { fn, end, firstLeaf } = forest;
  const slots = new Float64Array(profile.functions.count * SLOTS);
  for (let node = from; node < to; node++) {
    const first = firstLeaf[node];
    const last = firstLeaf[end[node]];
    const at = fn[node] * SLOTS;
    slots[at + SELF] += weight[firstLeaf[node + 1]] - weight[first];
    if (node < slots[at + COUNTED_UNTIL]) continue;
    slots[at + COUNTED_UNTIL] = end[node];
    slots[at + TOTAL] += weight[last] - weight[first];
    slots[at + BLOCKED] += blocked[last] - blocked[first];
  }
  return slots;
}

/** By function. @param {Tally} tally @returns {FunctionSum[]} */
export function sumFunctions(tally) {
  const { forest, functions, baseLeaves, baseRuns, ownRuns } = tally.profile;
  const baseNodes = baseLeaves ? forest.leafNode[baseLeaves - 1] + 1 : 0;
  const [base, own] = [sumTrees(tally, 0, baseNodes), sumTrees(tally, baseNodes, forest.count)];
  /** @param {number} at @param {number} blocked */
  const amounts = (at, blocked) => ({
    weight: own[at] / ownRuns.length,
    before: base[at] / (baseRuns.length || 1),
    blocked: blocked / ownRuns.length,
  });
  return functions.name.map((_, id) => ({
    id,
    self: amounts(
      id * SLOTS + SELF,
      functions.kind[id] === Kind.BLOCKED ? own[id * SLOTS + SELF] : 0,
    ),
    total: amounts(id * SLOTS + TOTAL, own[id * SLOTS + BLOCKED]),
  }));
}

/**
 * The callers that a function was first entered from add up to its total. Those that only call it
 * again, further down a recursion, are given apart.
 *
 * @param {Tally} tally @param {number[]} nodes Of the function.
 */
export function sumCalls(tally, nodes) {
  const { fn, site, parent, end } = tally.forest;
  /** @type {Map<number, Sum>[]} */
  const [callers, recursive, callees] = [new Map(), new Map(), new Map()];
  /** @param {Map<number, Sum>} arcs @param {number} other @param {number} callee */
  const addArc = (arcs, other, callee) => {
    const arc = entryOf(arcs, other, newSum);
    arc.add(tally, callee);
    arc.flags |= tally.profile.sites.flags[site[callee]];
  };
  const children = [];
  let outermostEnd = 0;
  for (const node of nodes) {
    if (!tally.reaches(node)) continue;
    const isOutermost = node >= outermostEnd;
    if (isOutermost) outermostEnd = end[node];
    if (parent[node] !== NONE) addArc(isOutermost ? callers : recursive, fn[parent[node]], node);
    for (let child = node + 1; child < end[node]; child = end[child]) children.push(child);
  }
  for (const child of Int32Array.from(children).sort())
    if (tally.reaches(child)) addArc(callees, fn[child], child);
  const sorted = (/** @type {Map<number, Sum>} */ arcs) => [...arcs.values()].sort(largestFirst);
  return { callers: sorted(callers), recursive: sorted(recursive), callees: sorted(callees) };
}

/**
 * By file, then by line. The runs before a change are left out: theirs were other lines.
 *
 * @param {Tally} tally @param {number[]} nodes Of a function.
 */
export function sumLines(tally, nodes) {
  const { sites, baseLeaves } = tally.profile;
  /** @type {Map<number, Map<number, Sum>>} */
  const files = new Map();
  for (const node of nodes) {
    if (tally.forest.firstLeaf[node] < baseLeaves || !tally.reaches(node)) continue;
    const site = tally.forest.site[node];
    const lines = entryOf(files, sites.file[site], () => new Map());
    entryOf(lines, sites.line[site], newSum).add(tally, node);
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
