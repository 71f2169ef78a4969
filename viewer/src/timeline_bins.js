// Spreads the samples of some lanes over the columns of a chart.

/** @import { Profile } from "./profile.js" */

/** The layers of a column, from the bottom up. A sample is in one of them. */
export const Layer = { MARKED: 0, RUNNING: 1, MARKED_BLOCKED: 2, BLOCKED: 3, COUNT: 4 };

export class Bins {
  /**
   * @param {Profile} profile
   * @param {{ from: number, to: number }} shown The ticks.
   * @param {number} ticksPerBin
   * @param {Uint8Array | null} marked By leaf.
   */
  constructor(profile, { from, to }, ticksPerBin, marked) {
    const { entries, leafIsBlocked, leaves, details } = profile;
    const { first, lane, tick, span, weight } = entries;
    this.ticksPerBin = ticksPerBin;
    this.count = Math.ceil((to - from) / ticksPerBin);
    this.weights = new Float32Array(details.timeline.lanes.length * this.count * Layer.COUNT);
    for (let leaf = 0; leaf < leaves; leaf++) {
      const layer = 2 * leafIsBlocked[leaf] + (marked?.[leaf] ? 0 : 1);
      for (let entry = first[leaf]; entry < first[leaf + 1]; entry++) {
        const end = Math.min(tick[entry] + span[entry], to) - from;
        for (let at = Math.max(tick[entry] - from, 0); at < end;) {
          const bin = (at / ticksPerBin) | 0;
          const next = Math.min((bin + 1) * ticksPerBin, end);
          this.weights[(lane[entry] * this.count + bin) * Layer.COUNT + layer] +=
            (weight[entry] * (next - at)) / span[entry];
          at = next;
        }
      }
    }
  }

  /** By layer. @param {number} lane @param {number} bin */
  at(lane, bin) {
    const start = (lane * this.count + bin) * Layer.COUNT;
    return this.weights.subarray(start, start + Layer.COUNT);
  }

  /** The weight of the fullest column. */
  peak() {
    const { weights } = this;
    let most = 0;
    for (let at = 0; at < weights.length; at += Layer.COUNT)
      most = Math.max(most, weights[at] + weights[at + 1] + weights[at + 2] + weights[at + 3]);
    return most;
  }
}
