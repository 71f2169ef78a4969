// All that the page was given. None of it changes.

import { signedOf } from "./blocks.js";
import { Forest, Functions, Kind, Sites } from "./forest.js";

/** @import { Columns } from "./blocks.js" */

/** The samples, summed by leaf, lane and tick. src/report/html/timeline.h describes the columns. */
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
    this.samples = columns["entry.samples"].fill(new Float64Array(count));
    this.weight = columns["entry.weight"].fill(new Float64Array(count));
    this.decodeWeights(details.period);
    this.decodePlaces(columns["entry.place"], ticks);
  }

  /** @param {number} period */
  decodeWeights(period) {
    const { samples, weight } = this;
    for (let entry = 0; entry < weight.length; entry++)
      weight[entry] = samples[entry] * period + signedOf(weight[entry]);
  }

  /** @param {import("./blocks.js").Column} places @param {number} ticks */
  decodePlaces(places, ticks) {
    const { first, lane, tick } = this;
    for (let leaf = 0, entry = 0; leaf + 1 < first.length; leaf++) {
      for (let place = 0; entry < first[leaf + 1]; entry++) {
        place += places.next();
        lane[entry] = place / ticks;
        tick[entry] = place - lane[entry] * ticks;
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
    const { kind } = this.functions;
    this.leafIsBlocked = new Uint8Array(this.leaves);
    if (kind.includes(Kind.BLOCKED))
      this.forest.leafNode.forEach((node, leaf) => {
        this.leafIsBlocked[leaf] = Number(kind[this.forest.fn[node]] === Kind.BLOCKED);
      });
    this.hasBlocked = this.leafIsBlocked.includes(1);

    this.baseRuns = details.runs.filter((run) => run.is_base);
    this.ownRuns = details.runs.filter((run) => !run.is_base);
    this.baseLeaves = this.baseRuns.reduce((sum, run) => sum + run.leaves, 0);
    this.isComparison = this.baseRuns.length > 0;

    const ranks = details.ranks;
    /** The rows of the heat map, each by rank. */
    this.rankWeights = ranks
      ? [...ranks.states, ...ranks.functions].map(() =>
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
