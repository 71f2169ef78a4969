// The samples that the reader has selected, summed so that any subtree's cost takes one step.

/** @import { Profile } from "./profile.js" */

/**
 * @typedef {object} Scope
 * @property {number} from The first tick.
 * @property {number} to The tick after the last.
 * @property {Uint8Array} lanes Flags those that are kept.
 * @property {boolean} running
 * @property {boolean} blocked
 */

/** In a comparison, `weight` and `before` are the means of each side's runs. */
export class Cost {
  weight = 0;
  samples = 0;
  blocked = 0;
  before = 0;
  samplesBefore = 0;

  /**
   * The change as a part of the larger side, from -1 to 1; but 0 where sampling would give one as
   * large more than once in a thousand times.
   */
  get change() {
    const difference = this.weight - this.before;
    const variance =
      this.weight ** 2 / (this.samples || 1) + this.before ** 2 / (this.samplesBefore || 1);
    const isNoise = Math.abs(difference) <= 3.3 * Math.sqrt(variance);
    return isNoise ? 0 : difference / Math.max(this.weight, this.before);
  }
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
    this.sumLeaves(scope);
    this.whole = this.addLeaves(new Cost(), 0, profile.leaves);
  }

  /** @param {Scope} scope */
  sumLeaves({ from, to, lanes, running, blocked }) {
    const { entries, leafIsBlocked, leaves } = this.profile;
    const { first, lane, tick, span } = entries;
    for (let leaf = 0; leaf < leaves; leaf++) {
      let weight = 0;
      let samples = 0;
      const end = (leafIsBlocked[leaf] ? blocked : running) ? first[leaf + 1] : 0;
      for (let entry = first[leaf]; entry < end; entry++) {
        const inside = Math.min(tick[entry] + span[entry], to) - Math.max(tick[entry], from);
        if (inside <= 0 || !lanes[lane[entry]]) continue;
        weight += (entries.weight[entry] / span[entry]) * inside;
        samples += entries.samples[entry];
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

  /** @param {Uint8Array} flagged By leaf. */
  costOf(flagged) {
    const cost = new Cost();
    for (let leaf = 0; leaf < flagged.length; leaf++)
      if (flagged[leaf]) this.addLeaves(cost, leaf, leaf + 1);
    return cost;
  }
}
