// The heat map of a parallel job: a strip for each hot function, with a column for each rank.
//
// Colour is the distance from the function's mean. Where ranks outnumber the pixels, a column shows
// the rank that is furthest from it: an average would hide the one straggler in ten thousand.

import { beginDrawing, button, byId, element, fill, onDrag, onResize } from "./dom.js";
import { clamp, counted, formatCount, formatGrowth, roundStep } from "./format.js";
import { attachTooltip, changeRamp, factList, functionLabel } from "./widgets.js";

/** @import { Session } from "./session.js" */

const LEAST_CELL_PIXELS = 3;
const RANK_LABEL_PIXELS = 70;

/** @type {Record<string, string>} */
const STATE_TITLES = {
  computing: "Computing",
  mpi: "In MPI",
  openmp_wait: "Waiting in OpenMP",
  other_blocked: "Blocked otherwise",
  openmp_overhead: "OpenMP overhead",
  io: "I/O",
  cpu_wait: "Waiting for a CPU",
  unknown: "No stack",
};

class Strip {
  canvas = element("canvas", "");

  /**
   * @param {number | string} subject A function, or the title of a parallel state.
   * @param {Float64Array} weights By rank.
   * @param {number} period
   */
  constructor(subject, weights, period) {
    this.subject = subject;
    /** For the state. */
    this.choice = typeof subject === "number" ? String(subject) : "";
    this.weights = weights;
    this.least = weights.reduce((a, b) => Math.min(a, b));
    this.most = weights.reduce((a, b) => Math.max(a, b));
    this.mean = weights.reduce((a, b) => a + b) / weights.length;
    // The furthest that chance alone is likely to put one of this many ranks.
    this.noise = Math.sqrt(2 * Math.log(weights.length) * this.mean * period);
  }

  /** Of these ranks, the one furthest from the mean. @param {number} from @param {number} to */
  extreme(from, to) {
    const distance = (/** @type {number} */ at) => Math.abs(this.weights[at] - this.mean);
    let found = from;
    for (let at = from + 1; at < to; at++) if (distance(at) > distance(found)) found = at;
    return found;
  }

  /** From -1 to 1, less what sampling noise explains. @param {number} at */
  deviation(at) {
    const difference = this.weights[at] - this.mean;
    const excess = Math.max(Math.abs(difference) - this.noise, 0);
    return Math.sign(difference) * Math.min(excess / (this.mean || 1), 1);
  }
}

export class HeatMap {
  pane = byId("heat-map");
  axis = element("canvas", "");

  /** @param {Session} session @param {RankDetails} ranks */
  constructor(session, { numbers, states, functions }) {
    const { state, profile } = session;
    this.session = session;
    this.numbers = numbers;
    this.strips = [...states.map((key) => STATE_TITLES[key] ?? key), ...functions]
      .map((subject, i) => new Strip(subject, profile.rankWeights[i], profile.details.period))
      .filter((strip) => strip.most);
    this.shown = state.derive(["ranks"], () => {
      const [from, to] = state.values.ranks.split("-").map((text) => parseInt(text, 10));
      const isValid = from >= 0 && from < to && to <= numbers.length;
      return isValid ? { from, to } : { from: 0, to: numbers.length };
    });
    for (const strip of this.strips) this.listen(strip);
    state.watch(["theme"], () => this.mountRows());
    state.watch(["view", "ranks", "theme"], () => this.paint());
    state.watch(["function", "theme"], () =>
      this.strips.forEach(({ canvas, subject }) =>
        canvas.parentElement?.classList.toggle("selected", subject === session.chosen),
      ),
    );
    onResize(this.pane, () => this.paint());
  }

  mountRows() {
    const { session } = this;
    const figures = (/** @type {string[]} */ texts) =>
      texts.map((text) => element("span", "number", text));
    const heads = figures(["Min", "Mean", "Max", "Max on"]);
    const rows = this.strips.map(({ subject, choice, canvas, least, mean, most, weights }) =>
      element(
        "div",
        "heat-row",
        typeof subject === "string"
          ? element("h2", "", subject)
          : button(
              "name",
              () => session.state.set({ function: choice }),
              functionLabel(session, subject),
            ),
        canvas,
        ...figures([least, mean, most].map((weight) => session.amount(weight))),
        ...figures([String(this.numbers[weights.indexOf(most)])]),
      ),
    );
    fill(this.pane, [
      element("div", "heat-row head", "Self, by rank", this.axis, ...heads),
      ...rows,
    ]);
    fill(byId("ranks-legend"), [
      element("span", "", "grey: the mean, within noise"),
      changeRamp(session, "none", "twice the mean"),
    ]);
  }

  /** The ranks of each column. */
  cells() {
    const { from, to } = this.shown();
    const count = Math.min(to - from, Math.floor(this.axis.clientWidth / LEAST_CELL_PIXELS));
    const edge = (/** @type {number} */ cell) => from + Math.floor((cell * (to - from)) / count);
    return Array.from({ length: count }, (_, cell) => ({ from: edge(cell), to: edge(cell + 1) }));
  }

  paint() {
    const cells = this.cells();
    if (!cells.length) return;
    for (const strip of this.strips) {
      const { pen, width, height } = beginDrawing(strip.canvas);
      const edge = (/** @type {number} */ cell) => Math.round((cell * width) / cells.length);
      const gap = width / cells.length > 8 ? 1 : 0;
      cells.forEach(({ from, to }, cell) => {
        pen.fillStyle = this.session.palette.ofChange(strip.deviation(strip.extreme(from, to)));
        pen.fillRect(edge(cell), 0, edge(cell + 1) - edge(cell) - gap, height);
      });
    }
    this.paintAxis();
    const { from, to } = this.shown();
    const each = Math.ceil((to - from) / cells.length);
    byId("ranks-status").textContent =
      `${counted(to - from, "rank")}, over the whole run. ` +
      (each > 1 ? `A column shows the most unusual of ${formatCount(each)}; drag to zoom in.` : "");
  }

  paintAxis() {
    const { pen, width, height } = beginDrawing(this.axis);
    const { from, to } = this.shown();
    const step = roundStep(((to - from) * RANK_LABEL_PIXELS) / width);
    pen.font = `10.5px ${this.session.palette.named("sans")}`;
    pen.fillStyle = this.session.palette.named("faint");
    for (let at = Math.ceil(from / step) * step; at < to; at += step) {
      const x = Math.round(((at - from) / (to - from)) * width);
      pen.fillRect(x, height - 13, 0.5, 13);
      pen.fillText(String(this.numbers[at]), x + 4, height - 7);
    }
  }

  /** @param {Strip} strip @param {number} part Of its width. */
  rankAt(strip, part) {
    const cells = this.cells();
    const { from, to } = cells[clamp(Math.floor(part * cells.length), 0, cells.length - 1)];
    return strip.extreme(from, to);
  }

  /** For the state. Empty if the rank's threads share a lane with others'. @param {number} at */
  lanesOf(at) {
    const { lanes } = this.session.profile.details.timeline;
    return [...lanes.keys()].filter((lane) => lanes[lane].rank === this.numbers[at]).join();
  }

  /** @param {Strip} strip */
  listen(strip) {
    const { session } = this;
    attachTooltip(strip.canvas, ({ offsetX }) => {
      const at = this.rankAt(strip, offsetX / strip.canvas.clientWidth);
      const weight = strip.weights[at];
      const growth = weight ? ` (${formatGrowth({ before: strip.mean, weight })})` : "";
      return [
        element("strong", "", `Rank ${this.numbers[at]}`),
        factList([
          ["Here", session.amount(weight) + growth],
          ["Mean", session.amount(strip.mean)],
        ]),
        !this.lanesOf(at) &&
          element("p", "faint", `For its stacks: sonde view --rank ${this.numbers[at]}`),
      ];
    });
    onDrag(strip.canvas, {
      drag: (left, right, isDone) => {
        const { from, to } = this.shown();
        this.pane.style.setProperty("--drag-from", isDone ? "" : `${left * 100}%`);
        this.pane.style.setProperty("--drag-to", isDone ? "" : `${right * 100}%`);
        const [first, end] = [left, right].map((part) => from + part * (to - from));
        if (isDone) session.state.set({ ranks: `${Math.floor(first)}-${Math.ceil(end)}` });
      },
      click: (part) => {
        const threads = this.lanesOf(this.rankAt(strip, part));
        session.state.set({ function: strip.choice, threads });
      },
    });
  }
}
