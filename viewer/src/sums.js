// Costs by function and by line. A sample counts once in each, however often a recursion
// puts it on the stack: a node is skipped while the last one counted still encloses it.

import { Kind } from "./forest.js";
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

/** @template K, V @param {Map<K, V>} map @param {K} key @param {(key: K) => V} make */
export function entryOf(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make(key)));
  return value;
}

/** @template K, V @param {Iterable<V>} values @param {(value: V) => K} keyOf */
export function groupBy(values, keyOf) {
  /** @type {Map<K, V[]>} */
  const groups = new Map();
  for (const value of values) entryOf(groups, keyOf(value), () => []).push(value);
  return groups;
}

/** @param {number} id */
export const newSum = (id) => new Sum(id);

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

/** The lines that have self cost, the largest first; likewise. @param {Selection} selection */
export function sumHotLines({ forest, profile, weight }) {
  const { sites, functions, baseLeaves, leaves, ownRuns } = profile;
  const selves = new Float64Array(sites.line.length);
  for (let leaf = baseLeaves; leaf < leaves; leaf++)
    selves[forest.site[forest.leafNode[leaf]]] += weight[leaf + 1] - weight[leaf];
  /** @type {Map<string, { fn: number, site: number, weight: number }>} */
  const lines = new Map();
  for (let fn = 0; fn < functions.count; fn++)
    for (let site = functions.firstSite[fn]; site < functions.firstSite[fn + 1]; site++) {
      if (!selves[site] || !sites.line[site]) continue;
      const key = `${fn} ${sites.file[site]} ${sites.line[site]}`;
      entryOf(lines, key, () => ({ fn, site, weight: 0 })).weight += selves[site] / ownRuns.length;
    }
  return [...lines.values()].sort((a, b) => b.weight - a.weight);
}
