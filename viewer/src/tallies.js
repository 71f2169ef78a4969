// The figures of Sonde's analyses, which the page only sums. src/report/html/tallies.h describes
// the columns.

/** @import { Columns } from "./blocks.js" */

export class TallySets {
  /** @param {Details} details @param {Columns} columns */
  constructor(details, columns) {
    this.count = details.sets;
    this.left = columns["set.left"].take(this.count);
    this.right = columns["set.right"].take(this.count);
  }

  /** Turns weights by set into those by tally, in place. @param {Float64Array} weights */
  spread(weights) {
    const { left, right } = this;
    for (let set = this.count - 1; set > 0; set--) {
      if (!left[set]) continue;
      weights[set - left[set]] += weights[set];
      weights[right[set]] += weights[set];
    }
    weights[0] = 0;
  }
}

/** src/report/html/waits.h describes the columns. @param {Details} details @param {Columns} columns */
export function readWaitParts({ wait_parts: length = 0 }, columns) {
  let tally = 0;
  return Array.from({ length }, () => ({
    tally: (tally += columns["wait.tally"].nextSigned()),
    isBlocked: columns["wait.blocked"].next() > 0,
    weight: columns["wait.weight"].next(),
    site: columns["wait.site"].next() - 1,
    file: columns["wait.file"].next() - 1,
  }));
}

/**
 * The figures of a run's quality that are sums of samples. As in a report, shares are of the
 * running time that has a stack, or else of the blocked.
 *
 * @param {import("./selection.js").Selection} selection @param {Run} run @returns {Quality}
 */
export function selectedQuality({ tallies, whole }, { quality, quality_tallies: own }) {
  if (!own) return quality;
  const stacks = tallies[own.running.whole] ? own.running : own.blocked;
  /** @param {Tally} part */
  const share = (part, all = stacks.whole) => (tallies[all] ? tallies[part] / tallies[all] : null);
  /** @param {Tally} tally @param {number | null} ofRun */
  const seconds = (tally, ofRun) => (ofRun === null ? null : tallies[tally] / 1e9);
  const notes = quality.notes.map((note, at) => {
    const { part, whole: all } = own.notes[at];
    return part ? { ...note, share: share(part, all) } : { ...note, isOfRun: true };
  });
  return {
    ...quality,
    samples: whole.samples,
    with_stack: share(own.running.whole, own.on_cpu),
    complete_stacks: share(stacks.complete),
    inferred_stacks: share(stacks.inferred),
    named: share(stacks.named),
    with_line: share(stacks.with_line),
    sampled_seconds: seconds(own.running.whole, quality.sampled_seconds),
    not_sampled_seconds: seconds(own.not_sampled, quality.not_sampled_seconds),
    blocked_seconds: seconds(own.blocked.whole, quality.blocked_seconds),
    runnable_seconds: seconds(own.runnable, quality.runnable_seconds),
    notes: notes.filter((note) => note.isOfRun || note.share),
  };
}
