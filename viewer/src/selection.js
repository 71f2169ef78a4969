// The samples that the reader has selected, summed so that any subtree's cost takes one step.

/** @import { Profile } from "./profile.js" */

/**
 * @typedef {object} Scope
 * @property {number} from The first tick.
 * @property {number} to The tick after the last.
 * @property {Uint8Array} lanes Flags those that are kept.
 * @property {boolean} running
 * @property {boolean} blocked
 * @property {Uint8Array} [leaves] Flags those that are kept, if not all are.
 */

/** In a comparison, `weight` and `before` are the means of each side's runs. */
export class Cost {
  weight = 0;
  samples = 0;
  blocked = 0;
  before = 0;
  samplesBefore = 0;
}

export class Selection {
  /** @param {Profile} profile @param {Scope} scope */
  constructor(profile, scope) {
    this.profile = profile;
    this.forest = profile.forest;
    // Each is the sum over all earlier leaves.
    this.weight = new Float64Array(profile.leaves + 1);
    this.samples = new Float64Array(profile.leaves + 1);
    this.blocked = new Float64Array(profile.leaves + 1);
    /** Of the lanes that are not kept too. */
    this.byLane = new Float64Array(scope.lanes.length);
    /** The weight of each. */
    this.tallies = new Float64Array(profile.sets.count || 1);
    this.sumLeaves(scope);
    profile.sets.spread(this.tallies);
    this.whole = this.addLeaves(new Cost(), 0, profile.leaves);
  }

  /** @param {Scope} scope */
  sumLeaves({ from, to, lanes, running, blocked, leaves: kept }) {
    const { entries, leafIsBlocked, leaves } = this.profile;
    const [{ firstCell, firstOfCell, cellSet, lane }, { byLane, tallies }] = [entries, this];
    for (let leaf = 0; leaf < leaves; leaf++) {
      let weight = 0;
      let samples = 0;
      const isKept = (leafIsBlocked[leaf] ? blocked : running) && (!kept || kept[leaf]);
      const end = isKept ? firstCell[leaf + 1] : 0;
      for (let cell = firstCell[leaf]; cell < end; cell++) {
        const earlier = weight;
        for (let entry = firstOfCell[cell]; entry < firstOfCell[cell + 1]; entry++) {
          const inside = entries.within(entry, from, to);
          byLane[lane[entry]] += inside;
          if (!inside || !lanes[lane[entry]]) continue;
          weight += inside;
          samples += entries.samples[entry];
        }
        tallies[cellSet[cell]] += weight - earlier;
      }
      this.weight[leaf + 1] = this.weight[leaf] + weight;
      this.samples[leaf + 1] = this.samples[leaf] + samples;
      this.blocked[leaf + 1] = this.blocked[leaf] + weight * leafIsBlocked[leaf];
    }
  }

  /** @param {Cost} cost @param {number} from @param {number} to */
  addLeaves(cost, from, to) {
    const { baseLeaves, baseRuns, ownRuns } = this.profile;
    const middle = Math.min(Math.max(from, baseLeaves), to);
    if (from < middle) {
      cost.before += (this.weight[middle] - this.weight[from]) / baseRuns.length;
      cost.samplesBefore += this.samples[middle] - this.samples[from];
    }
    if (middle < to) {
      cost.weight += (this.weight[to] - this.weight[middle]) / ownRuns.length;
      cost.blocked += (this.blocked[to] - this.blocked[middle]) / ownRuns.length;
      cost.samples += this.samples[to] - this.samples[middle];
    }
    return cost;
  }

  /** @param {Cost} cost @param {number} node */
  addSelf(cost, node) {
    return this.addLeaves(cost, this.forest.firstLeaf[node], this.forest.firstLeaf[node + 1]);
  }

  /** @param {Cost} cost @param {number} node */
  addTotal(cost, node) {
    const { firstLeaf, end } = this.forest;
    return this.addLeaves(cost, firstLeaf[node], firstLeaf[end[node]]);
  }

  /** Whether any selected sample is at or below the node. @param {number} node */
  reaches(node) {
    const { firstLeaf, end } = this.forest;
    return this.weight[firstLeaf[end[node]]] > this.weight[firstLeaf[node]];
  }
}
