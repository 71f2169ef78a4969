// All that the page was given. None of it changes.

import { Forest, Functions, Kind, Sites } from "./forest.js";

/** @import { Columns } from "./blocks.js" */

/** The samples, summed by leaf, lane and tick. src/report/html_timeline.h describes the columns. */
class Entries {
  /** @param {Details} details @param {number} leaves @param {Columns} columns */
  constructor(details, leaves, columns) {
    const { entries: count, ticks } = details.timeline;
    /** By leaf. */
    this.first = columns["leaf.entries"].takeOffsets(leaves);
    this.lane = new Uint16Array(count);
    this.tick = new Int32Array(count);
    /** How many ticks the weight is spread over. Only a wait has more than one. */
    this.span = columns["entry.span"].take(count);
    this.samples = new Float64Array(count);
    this.weight = new Float64Array(count);
    const places = columns["entry.place"];
    const [samples, weights] = [columns["entry.samples"], columns["entry.weight"]];
    for (let leaf = 0, entry = 0; leaf < leaves; leaf++) {
      for (let place = 0; entry < this.first[leaf + 1]; entry++) {
        place += places.next();
        this.lane[entry] = place / ticks;
        this.tick[entry] = place - this.lane[entry] * ticks;
        this.samples[entry] = samples.next();
        this.weight[entry] = this.samples[entry] * details.period + weights.nextSigned();
      }
    }
  }
}

export class Profile {
  /** @param {Details} details @param {Columns} columns */
  constructor(details, columns) {
    this.details = details;
    this.functions = new Functions(details, columns);
    this.sites = new Sites(details.sites, this.functions, columns);
    this.forest = new Forest(details, this.functions, columns);
    this.leaves = this.forest.leafNode.length;
    this.entries = new Entries(details, this.leaves, columns);
    this.leafIsBlocked = new Uint8Array(this.leaves).map((_, leaf) =>
      Number(this.functions.kind[this.forest.fn[this.forest.leafNode[leaf]]] === Kind.BLOCKED),
    );
    this.hasBlocked = this.leafIsBlocked.includes(1);

    this.baseRuns = details.runs.filter((run) => run.is_base);
    this.ownRuns = details.runs.filter((run) => !run.is_base);
    this.baseLeaves = this.baseRuns.reduce((sum, run) => sum + run.leaves, 0);
    this.isComparison = this.baseRuns.length > 0;

    const ranks = details.ranks;
    /** The rows of the heat map, each by rank. */
    this.rankWeights = ranks
      ? [...ranks.pursuits, ...ranks.functions].map(() =>
          Float64Array.from(ranks.numbers, () => columns["rank.weight"].next()),
        )
      : [];
  }

  /** Empty if it has none. @param {number} fn */
  moduleOf(fn) {
    return this.details.modules[this.functions.module[fn]];
  }

  /** In nanoseconds since the start of the run. @param {number} tick */
  timeAt(tick) {
    return this.details.timeline.start + tick * this.details.timeline.tick;
  }
}
