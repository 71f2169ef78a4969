// What the reader has chosen. It lives in the address, after the #, so that Back undoes a step and
// a link shows the same. Every value is text, and empty by default.

const BLANK_STATE = {
  view: "", // "inverted", "ranks", "waits" or "quality"
  zoom: "", // the id of a frame
  function: "", // its number
  line: "", // a site of that function
  pane: "", // "lines", in the place of the source
  search: "",
  time: "", // the selected seconds, "1.5-3"
  window: "", // those that the timeline shows
  threads: "", // numbers of lanes, "0-3,7"
  group: "", // what the lanes of a track have in common
  order: "", // of the tracks
  tracks: "", // a pattern that they must match
  show: "", // "running" or "blocked"
  side: "", // "before"
  sort: "", // a column, after "-" if in reverse
  ranks: "", // the columns that the heat map shows, "0-128"
  theme: "", // "light" or "dark"
};

/** @typedef {typeof BLANK_STATE} Values */
/** @typedef {keyof Values} Key */

const STATE_KEYS = /** @type {Key[]} */ (Object.keys(BLANK_STATE));
// Browsers refuse a page that changes its address many times a second.
const ADDRESS_DELAY_MS = 350;

function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const values = { ...BLANK_STATE };
  for (const key of STATE_KEYS) values[key] = parameters.get(key) ?? "";
  return values;
}

export class State {
  values = readAddress();
  /** @type {{ keys: Key[], react: () => void }[]} */
  watchers = [];
  timer = 0;
  /** The keys of a run of adjustments, and whether it has its step in the history yet. */
  run = { keys: "", hasStep: false };
  /** @type {Partial<Values>} See setInTurn. */
  delayed = {};

  constructor() {
    addEventListener("hashchange", () => {
      this.run = { keys: "", hasStep: false };
      this.apply(readAddress());
    });
  }

  /** Calls `react` now, and whenever one of these changes. @param {Key[]} keys @param {() => void} react */
  watch(keys, react) {
    this.watchers.push({ keys, react });
    react();
  }

  /**
   * Gives a function that computes its value anew only after one of these has changed.
   *
   * @template T @param {Key[]} keys @param {() => T} compute @returns {() => T}
   */
  derive(keys, compute) {
    /** @type {{ from: Values, value: T } | null} */
    let last = null;
    return () => {
      if (!last || keys.some((key) => last?.from[key] !== this.values[key]))
        last = { from: this.values, value: compute() };
      return last.value;
    };
  }

  /** Makes one step of the history. @param {Partial<Values>} changes */
  set(changes) {
    this.settle();
    this.apply(changes);
    this.writeAddress();
  }

  /**
   * One step too, of which the first part is on the screen before work on the second begins.
   *
   * @param {Partial<Values>} first @param {Partial<Values>} second
   */
  setInTurn(first, second) {
    this.settle();
    this.apply(first);
    this.delayed = second;
    requestAnimationFrame(() => setTimeout(() => this.delayed === second && this.set({})));
  }

  /**
   * For typing, dragging and arrow keys: a run of these makes one step, however slow it is.
   *
   * @param {Partial<Values>} changes
   */
  adjust(changes) {
    const keys = Object.keys(changes).join();
    if (keys !== this.run.keys) this.settle();
    this.run.keys = keys;
    this.apply(changes);
    this.timer = setTimeout(() => this.writeAddress(), ADDRESS_DELAY_MS);
  }

  /** Ends a run of adjustments. */
  settle() {
    if (this.run.keys) this.writeAddress();
    this.run = { keys: "", hasStep: false };
  }

  /** @param {Partial<Values>} changes */
  apply(changes) {
    clearTimeout(this.timer);
    const old = this.values;
    this.values = { ...old, ...this.delayed, ...changes };
    this.delayed = {};
    this.notify(STATE_KEYS.filter((key) => old[key] !== this.values[key]));
  }

  /** @param {Key[]} changed */
  notify(changed) {
    for (const { keys, react } of this.watchers)
      if (keys.some((key) => changed.includes(key))) react();
  }

  writeAddress() {
    const parameters = new URLSearchParams(Object.entries(this.values).filter(([, text]) => text));
    if (String(parameters) === location.hash.slice(1)) return;
    history[this.run.hasStep ? "replaceState" : "pushState"](null, "", `#${parameters}`);
    this.run.hasStep = this.run.keys !== "";
  }
}
