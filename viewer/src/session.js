// What follows from the profile and the reader's choices, worked out when a pane first asks.

import { Palette } from "./colours.js";
import { Kind, NONE } from "./forest.js";
import { clamp, formatAmount } from "./format.js";
import { State } from "./state.js";
import { sumFunctions } from "./sums.js";
import { Selection } from "./selection.js";

/** @import { Profile } from "./profile.js" */

/** The choices that decide which samples count. @type {import("./state.js").Key[]} */
export const SCOPE_KEYS = ["time", "threads", "show"];

/** As on the command line, a pattern matches letter for letter or as a regular expression. */
function matcherFor(/** @type {string} */ pattern) {
  const lower = pattern.toLowerCase();
  const literally = (/** @type {string} */ name) => name.toLowerCase().includes(lower);
  try {
    const expression = new RegExp(pattern, "i");
    // "[cut: 32-bit]" is a name here; as a class of letters it would match nearly all.
    if (/^\[[^\]]*\]?$/.test(pattern)) return literally;
    return (/** @type {string} */ name) => literally(name) || expression.test(name);
  } catch {
    return literally;
  }
}

export class Session {
  /** @param {Profile} profile */
  constructor(profile) {
    const state = new State();
    this.profile = profile;
    this.state = state;
    this.palette = new Palette(profile);
    this.scope = state.derive(SCOPE_KEYS, () => this.readScope());
    this.selection = state.derive(SCOPE_KEYS, () => new Selection(profile, this.scope()));
    this.sums = state.derive(SCOPE_KEYS, () => sumFunctions(this.selection()));
    /** Flags by function and by leaf, or null without a search. */
    this.matches = state.derive(["search"], () => this.search());
    /** The function that the lower panes are about: the chosen one, or else the hottest. */
    this.subject = state.derive([...SCOPE_KEYS, "function"], () => {
      const fn = this.chosen === NONE ? this.hottest() : this.chosen;
      return { fn, nodes: profile.forest.nodesOf(fn) };
    });
  }

  get chosen() {
    const fn = parseInt(this.state.values.function, 10);
    return fn >= 0 && fn < this.profile.functions.count ? fn : NONE;
  }

  /** A significant change comes before any self cost, and that of a wait after all others. */
  hottest() {
    const { kind } = this.profile.functions;
    const changes = this.profile.details.comparison?.functions;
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

  get chosenLanes() {
    const { length } = this.profile.details.timeline.lanes;
    const numbers = this.state.values.threads.split(",").map((text) => parseInt(text, 10));
    return numbers.filter((lane) => lane >= 0 && lane < length);
  }

  /** @returns {import("./selection.js").Scope} */
  readScope() {
    const { time, show } = this.state.values;
    const lanes = new Uint8Array(this.profile.details.timeline.lanes.length);
    if (!this.chosenLanes.length) lanes.fill(1);
    for (const lane of this.chosenLanes) lanes[lane] = 1;
    return {
      ...this.ticksOf(time),
      lanes,
      running: show !== "blocked" || !this.profile.hasBlocked,
      blocked: show !== "running",
    };
  }

  search() {
    const pattern = this.state.values.search.trim();
    if (!pattern) return null;
    const matches = matcherFor(pattern);
    const functions = Uint8Array.from(this.profile.functions.name, (name) => Number(matches(name)));
    const { forest } = this.profile;
    return { functions, leaves: forest.leavesUnder(forest.outermostOf(functions)) };
  }
}
