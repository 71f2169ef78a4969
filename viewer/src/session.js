// What follows from the profile and the reader's choices, worked out when a pane first asks.

import { Palette } from "./colours.js";
import { FlameTree } from "./flame_tree.js";
import { Kind, NONE } from "./forest.js";
import { clamp, formatAmount } from "./format.js";
import { parseNumbers } from "./number_list.js";
import { findMatches, findPlaces } from "./search.js";
import { State } from "./state.js";
import { sumFunctions } from "./sums.js";
import { Selection } from "./selection.js";
import { selectedQuality } from "./tallies.js";
import { makeTracks } from "./tracks.js";

/** @import { Profile } from "./profile.js" */

/** The choices that decide which samples count. @type {import("./state.js").Key[]} */
export const SCOPE_KEYS = ["time", "threads", "show"];

/** Those that decide the rows of the timeline. @type {import("./state.js").Key[]} */
export const TRACK_KEYS = ["group", "order", "tracks"];

export class Session {
  /** @param {Profile} profile */
  constructor(profile) {
    const state = new State();
    this.profile = profile;
    this.state = state;
    this.palette = new Palette(profile);
    this.chosenLanes = state.derive(["threads"], () =>
      parseNumbers(state.values.threads, profile.details.timeline.lanes.length),
    );
    this.tracks = state.derive(TRACK_KEYS, () => makeTracks(profile, state.values));
    this.shownTicks = state.derive(["window"], () => this.ticksOf(state.values.window));
    this.scope = state.derive(SCOPE_KEYS, () => this.readScope());
    this.selection = state.derive(SCOPE_KEYS, () => new Selection(profile, this.scope()));
    this.sums = state.derive(SCOPE_KEYS, () => sumFunctions(this.selection()));
    this.tree = state.derive(
      [...SCOPE_KEYS, "view", "side"],
      () => new FlameTree(this.selection(), state.values.view === "inverted", this.measure),
    );
    /** The frame that is zoomed to. */
    this.focus = state.derive([...SCOPE_KEYS, "view", "side", "zoom"], () =>
      this.tree().find(state.values.zoom),
    );
    /** Null without a search, as the next is. */
    this.matches = state.derive(["search"], () => {
      const pattern = state.values.search.trim();
      return pattern ? findMatches(profile, pattern) : null;
    });
    /** The part of the selection that has a match on its stack. */
    this.matched = state.derive([...SCOPE_KEYS, "search"], () => {
      const leaves = this.matches()?.leaves;
      return leaves ? new Selection(profile, { ...this.scope(), leaves }) : null;
    });
    this.places = state.derive([...SCOPE_KEYS, "search", "side"], () => {
      const nodes = this.matches()?.nodes;
      return nodes ? findPlaces(this.selection(), nodes, this.measure) : [];
    });
    /** The function that the lower panes are about: the chosen one, or else the hottest. */
    this.subject = state.derive([...SCOPE_KEYS, "function"], () => {
      const fn = this.chosen === NONE ? this.hottest() : this.chosen;
      return { fn, nodes: profile.forest.nodesOf(fn) };
    });
  }

  /** The side of a comparison that widths and shares are of. */
  get measure() {
    return this.profile.isComparison && this.state.values.side === "before" ? "before" : "weight";
  }

  /** Whether the reader has left any samples out. */
  get hasSelection() {
    const { from, to, lanes, running, blocked } = this.scope();
    return (
      to - from < this.profile.details.timeline.ticks || lanes.includes(0) || running !== blocked
    );
  }

  /** Of the selection. @param {Run} run */
  qualityOf(run) {
    return this.hasSelection ? selectedQuality(this.selection(), run) : run.quality;
  }

  get chosen() {
    const fn = parseInt(this.state.values.function, 10);
    return fn >= 0 && fn < this.profile.functions.count ? fn : NONE;
  }

  /** A significant change comes before any self cost, and that of a wait after all others. */
  hottest() {
    const { kind } = this.profile.functions;
    const changes = this.profile.details.comparison?.self;
    let [best, most] = [NONE, 0];
    for (const { id, self } of this.sums()) {
      const change = changes?.[id]?.significant ? Math.abs(self.weight - self.before) : 0;
      const weight = kind[id] === Kind.REAL ? self.weight : Math.min(self.weight, 1);
      const rank = change ? this.selection().whole.weight + change : weight;
      if (rank > most) [best, most] = [id, rank];
    }
    return best;
  }

  /** In the profile's unit. @param {number} weight */
  amount(weight) {
    return formatAmount(weight, this.profile.details.unit);
  }

  /** From "1.5-3" in seconds; the whole run for anything else. @param {string} text */
  ticksOf(text) {
    const { start, tick, ticks } = this.profile.details.timeline;
    const [from, to] = text
      .split("-")
      .map((seconds) => clamp(Math.round((parseFloat(seconds) * 1e9 - start) / tick), 0, ticks));
    return tick && from < to ? { from, to } : { from: 0, to: ticks };
  }

  /** The reverse of ticksOf. @param {number} from @param {number} to */
  rangeText(from, to) {
    if (from === 0 && to === this.profile.details.timeline.ticks) return "";
    return `${this.profile.timeAt(from) / 1e9}-${this.profile.timeAt(to) / 1e9}`;
  }

  /** @returns {import("./selection.js").Scope} */
  readScope() {
    const { time, show } = this.state.values;
    const lanes = new Uint8Array(this.profile.details.timeline.lanes.length);
    if (!this.chosenLanes().length) lanes.fill(1);
    for (const lane of this.chosenLanes()) lanes[lane] = 1;
    return {
      ...this.ticksOf(time),
      lanes,
      running: show !== "blocked" || !this.profile.hasBlocked,
      blocked: show !== "running" || !this.profile.hasBlocked,
    };
  }
}
