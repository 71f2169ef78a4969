// Spreads samples over the columns of the timeline.

/** @import { Profile } from "./profile.js" */

const OVERFULL_BINS = 0.05;

/** The weight that nearly all bins stay within. @param {Float64Array} sums From Bins.over. */
export function fullBin(sums) {
  const used = [];
  for (let at = 0; at < sums.length; at += 2)
    if (sums[at] + sums[at + 1]) used.push(sums[at] + sums[at + 1]);
  return (
    Float64Array.from(used)
      .sort()
      .at(-1 - Math.floor(OVERFULL_BINS * used.length)) ?? 0
  );
}

export class Bins {
  /**
   * @param {Profile} profile
   * @param {{ from: number, to: number }} shown The ticks.
   * @param {number} ticksPerBin
   */
  constructor(profile, { from, to }, ticksPerBin) {
    this.profile = profile;
    this.from = from;
    this.to = to;
    this.ticksPerBin = ticksPerBin;
    this.count = Math.ceil((to - from) / ticksPerBin);
    this.all = this.sum(new Uint8Array(profile.leaves), 0);
    const { unit, timeline } = profile.details;
    let most = 0;
    timeline.lanes.forEach(({ threads }, lane) => {
      for (let at = lane * this.count * 2; at < (lane + 1) * this.count * 2; at += 2)
        most = Math.max(most, (this.all[at] + this.all[at + 1]) / threads);
    });
    /** The weight of the fullest, for one thread. Time without samples comes in lumps that overfill. */
    this.peak = Math.min(most, (unit === "seconds" && ticksPerBin * timeline.tick) || most);
  }

  /** By lane, then by bin: running, and blocked. @param {Uint8Array} flags By leaf. @param {number} wanted */
  sum(flags, wanted) {
    const { count, from, to, ticksPerBin } = this;
    const { entries, leafIsBlocked, details } = this.profile;
    const { first, lane, tick, span, weight } = entries;
    const sums = new Float64Array(details.timeline.lanes.length * count * 2);
    for (let leaf = 0; leaf < flags.length; leaf++) {
      if (flags[leaf] !== wanted) continue;
      for (let entry = first[leaf]; entry < first[leaf + 1]; entry++) {
        const end = Math.min(tick[entry] + span[entry], to) - from;
        for (let at = Math.max(tick[entry] - from, 0); at < end;) {
          const bin = (at / ticksPerBin) | 0;
          const next = Math.min((bin + 1) * ticksPerBin, end);
          const part = span[entry] > 1 ? (next - at) / span[entry] : 1;
          sums[(lane[entry] * count + bin) * 2 + leafIsBlocked[leaf]] += weight[entry] * part;
          at = next;
        }
      }
    }
    return sums;
  }

  /** The same for the flagged leaves, by way of the others if those are fewer. @param {Uint8Array} flags */
  sumFlagged(flags) {
    const { first, weight } = this.profile.entries;
    let entries = 0;
    for (let leaf = 0; leaf < flags.length; leaf++)
      entries += flags[leaf] * (first[leaf + 1] - first[leaf]);
    if (2 * entries < weight.length) return this.sum(flags, 1);
    const sums = this.sum(flags, 0);
    for (let at = 0; at < sums.length; at++) sums[at] = this.all[at] - sums[at];
    return sums;
  }

  /** By bin: running, and blocked. @param {number[]} lanes @param {Float64Array | null} sums By lane. */
  over(lanes, sums) {
    const size = this.count * 2;
    const joined = new Float64Array(size);
    if (sums)
      for (const lane of lanes)
        for (let at = 0; at < size; at++) joined[at] += sums[lane * size + at];
    return joined;
  }
}
