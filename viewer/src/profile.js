// All that the page was given. None of it changes.

import { signedOf } from "./blocks.js";
import { Forest, Functions, Kind, Sites } from "./forest.js";
import { Names } from "./names.js";
import { readWaitParts, TallySets } from "./tallies.js";

/** @import { Columns } from "./blocks.js" */

/** The samples, summed by cell, lane and tick. src/report/html/timeline.h describes the columns. */
class Entries {
  /** @param {Details} details @param {number} leaves @param {Columns} columns */
  constructor(details, leaves, columns) {
    const { entries: count, ticks, lanes, shared_ranks: shared } = details.timeline;
    /** By leaf, as `first` is. */
    this.firstCell = columns["leaf.cells"].takeOffsets(leaves);
    this.cellSet = columns["cell.set"].take(this.firstCell[leaves]);
    this.firstOfCell = columns["cell.entries"].takeOffsets(this.cellSet.length);
    this.first = this.firstCell.map((cell) => this.firstOfCell[cell]);
    /** Beyond the lanes, it is one of the ranks that share the last. */
    this.slot = new Uint16Array(count);
    this.tick = new Int32Array(count);
    /** How many ticks the weight is spread over. Only a wait has more than one. */
    this.span = columns["entry.span"].take(count);
    this.samples = columns["entry.samples"].fill(new Float64Array(count));
    this.weight = columns["entry.weight"].fill(new Float64Array(count));
    this.decodeWeights(details.period);
    this.decodePlaces(columns["entry.place"], ticks);
    this.lane = shared.length
      ? this.slot.map((slot) => Math.min(slot, lanes.length - 1))
      : this.slot;
  }

  /** An entry's weight in these ticks. @param {number} entry @param {number} from @param {number} to */
  within(entry, from, to) {
    const { tick, span, weight } = this;
    const inside = Math.min(tick[entry] + span[entry], to) - Math.max(tick[entry], from);
    return inside > 0 ? (weight[entry] / span[entry]) * inside : 0;
  }

  /** @param {number} period */
  decodeWeights(period) {
    const { samples, weight } = this;
    for (let entry = 0; entry < weight.length; entry++)
      weight[entry] = samples[entry] * period + signedOf(weight[entry]);
  }

  /** @param {import("./blocks.js").Column} places @param {number} ticks */
  decodePlaces(places, ticks) {
    const { firstOfCell: first, slot, tick } = this;
    for (let cell = 0, entry = 0; cell + 1 < first.length; cell++) {
      for (let place = 0; entry < first[cell + 1]; entry++) {
        place += places.next();
        slot[entry] = place / ticks;
        tick[entry] = place - slot[entry] * ticks;
      }
    }
  }
}

export class Profile {
  /** @param {Details} details @param {Columns} columns */
  constructor(details, columns) {
    this.details = details;
    this.functions = new Functions(details, columns);
    this.names = new Names(this.functions, details);
    this.sites = new Sites(details.sites, this.functions, columns);
    this.forest = new Forest(details, this.functions, columns);
    this.leaves = this.forest.leafNode.length;
    this.entries = new Entries(details, this.leaves, columns);
    this.sets = new TallySets(details, columns);
    this.waitParts = readWaitParts(details, columns);
    const { kind } = this.functions;
    this.leafIsBlocked = new Uint8Array(this.leaves);
    if (kind.includes(Kind.BLOCKED))
      this.forest.leafNode.forEach((node, leaf) => {
        this.leafIsBlocked[leaf] = Number(kind[this.forest.fn[node]] === Kind.BLOCKED);
      });
    this.hasBlocked = this.leafIsBlocked.includes(1);
    this.hasSharedLane = details.timeline.lanes.some(({ threads }) => threads > 1);
    /** Whether each entry's rank is known. */
    this.hasRankSlots = !this.hasSharedLane || details.timeline.shared_ranks.length > 0;
    this.laneRunning = this.sumRunning();

    this.baseRuns = details.runs.filter((run) => run.is_base);
    this.ownRuns = details.runs.filter((run) => !run.is_base);
    this.baseLeaves = this.baseRuns.reduce((sum, run) => sum + run.leaves, 0);
    this.isComparison = this.baseRuns.length > 0;

    const { numbers = [], states = [], calls = [], functions = [] } = details.ranks ?? {};
    const kinds = [states, calls, functions].filter((rows) => rows.length);
    /** The rows of the heat map, each by rank. */
    this.rankWeights = kinds
      .flat()
      .map(() => Float64Array.from(numbers, () => columns["rank.weight"].next()));
    /** For each kind of row, by leaf: the one that it counts in, plus 1; or 0. */
    this.leafRows = kinds.map(() => columns["leaf.row"].take(this.leaves));
  }

  /** By lane, over the whole run. */
  sumRunning() {
    const { first, lane, weight } = this.entries;
    const sums = new Float64Array(this.details.timeline.lanes.length);
    for (let leaf = 0; leaf < this.leaves; leaf++) {
      if (this.leafIsBlocked[leaf]) continue;
      for (let entry = first[leaf]; entry < first[leaf + 1]; entry++)
        sums[lane[entry]] += weight[entry];
    }
    return sums;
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
