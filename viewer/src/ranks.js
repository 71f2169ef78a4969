// The heat map of a parallel job: a strip for each hot function, with a column for each rank.
//
// Colour is the distance from the function's mean. Where ranks outnumber the pixels, a column shows
// the rank that is furthest from it: an average would hide the one straggler in ten thousand.

import { beginDrawing, button, byId, element, fill, onDrag, onResize } from "./dom.js";
import { clamp, roundStep } from "./format.js";
import { joinNumbers } from "./number_list.js";
import { heatMapExtent, mpiShares, rankTooltip } from "./ranks_notes.js";
import { makeStrips } from "./ranks_strips.js";
import { attachTooltip } from "./tooltip.js";
import { changeRamp, functionLabel, swatch } from "./widgets.js";

/** @import { Strip } from "./ranks_strips.js" */
/** @import { Session } from "./session.js" */

const LEAST_CELL_PIXELS = 3;
const RANK_LABEL_PIXELS = 70;

export class HeatMap {
  pane = byId("heat-map");
  axis = element("canvas", "");
  /** @type {{ strip: Strip, canvas: HTMLCanvasElement }[]} */
  rows = [];

  /** @param {Session} session @param {RankDetails} ranks */
  constructor(session, ranks) {
    const { state, profile } = session;
    this.session = session;
    this.numbers = ranks.numbers;
    this.killed = new Set(profile.details.runs[0].killed.map(({ rank }) => rank));
    // Mounts the rows anew when their figures or colours have changed.
    this.strips = state.derive(["time", "show", "theme"], () =>
      this.mountRows(makeStrips(session, ranks)),
    );
    this.shown = state.derive(["ranks"], () => {
      const [from, to] = state.values.ranks.split("-").map((text) => parseInt(text, 10));
      const isValid = from >= 0 && from < to && to <= this.numbers.length;
      return isValid ? { from, to } : { from: 0, to: this.numbers.length };
    });
    state.watch(["view", "ranks", "time", "show", "threads", "function", "theme"], () =>
      this.paint(),
    );
    onResize(this.pane, () => this.paint());
  }

  /** @param {Strip} strip @param {HTMLCanvasElement} canvas */
  rowElement({ subject: { kind, title, fn }, least, mean, most, weights }, canvas) {
    const { session } = this;
    const choose = () => session.state.set({ function: String(fn) });
    const figures = [least, mean, most].map((weight) => session.amount(weight));
    return element(
      "div",
      "heat-row",
      fn === undefined
        ? element(kind === "state" ? "h2" : "span", `clip ${kind}`, title)
        : button("name", choose, functionLabel(session, fn)),
      canvas,
      ...[...figures, this.numbers[weights.indexOf(most)]].map((figure) =>
        element("span", "number", String(figure)),
      ),
    );
  }

  /** @param {Strip[]} strips */
  mountRows(strips) {
    const heads = ["Min", "Mean", "Max", "Max on"].map((head) => element("span", "number", head));
    this.rows = strips.map((strip) => ({ strip, canvas: this.canvasFor(strip) }));
    fill(this.pane, [
      element("div", "heat-row head", "Self, by rank", this.axis, ...heads),
      ...this.rows.map(({ strip, canvas }) => this.rowElement(strip, canvas)),
    ]);
    fill(byId("ranks-legend"), [
      this.killed.size > 0 && element("span", "", swatch("var(--worse)"), "killed"),
      element("span", "", "grey: the mean, within noise"),
      changeRamp(this.session, "none", "twice the mean"),
    ]);
    return strips;
  }

  /** The ranks of each column, and its edges in pixels. */
  cells() {
    const [{ from, to }, width] = [this.shown(), this.axis.clientWidth];
    const count = Math.min(to - from, Math.floor(width / LEAST_CELL_PIXELS));
    const first = (/** @type {number} */ cell) => from + Math.floor((cell * (to - from)) / count);
    const edge = (/** @type {number} */ cell) => Math.round((cell * width) / count);
    return Array.from({ length: count }, (_, cell) => ({
      from: first(cell),
      to: first(cell + 1),
      x: edge(cell),
      width: edge(cell + 1) - edge(cell) - (width / count > 8 ? 1 : 0),
    }));
  }

  /** The columns that hold any of these ranks. @param {Set<number | undefined>} ranks */
  cellsOf(ranks) {
    return this.cells().filter(({ from, to }) =>
      this.numbers.slice(from, to).some((rank) => ranks.has(rank)),
    );
  }

  paint() {
    if (!this.pane.clientWidth) return;
    const { session } = this;
    const { lanes } = session.profile.details.timeline;
    const chosen = new Set(session.chosenLanes().map((lane) => lanes[lane].rank));
    const [strips, cells, marked] = [this.strips(), this.cells(), this.cellsOf(chosen)];
    for (const { strip, canvas } of this.rows) {
      const { pen, height } = beginDrawing(canvas);
      for (const { from, to, x, width } of cells) {
        pen.fillStyle = session.palette.ofChange(strip.deviation(strip.extreme(from, to)));
        pen.fillRect(x, 0, width, height);
      }
      pen.fillStyle = session.palette.named("text");
      for (const { x, width } of marked)
        for (const edge of width > 8 ? [x, x + width - 2] : [x - 2, x + width])
          pen.fillRect(edge, 0, 2, height);
      canvas.parentElement?.classList.toggle("selected", strip.subject.fn === session.chosen);
    }
    this.paintAxis();
    const [rank] = chosen.size === 1 ? chosen : [];
    const shares = rank !== undefined && mpiShares(strips, this.numbers.indexOf(rank));
    byId("ranks-status").textContent =
      (shares ? `Rank ${rank}: ${shares}. ` : "") +
      heatMapExtent(session, this.shown().to - this.shown().from, cells.length);
  }

  paintAxis() {
    const { palette } = this.session;
    const { pen, width, height } = beginDrawing(this.axis);
    const { from, to } = this.shown();
    const step = roundStep(((to - from) * RANK_LABEL_PIXELS) / width);
    pen.font = `10.5px ${palette.named("sans")}`;
    pen.fillStyle = palette.named("faint");
    for (let at = Math.ceil(from / step) * step; at < to; at += step) {
      const x = Math.round(((at - from) / (to - from)) * width);
      pen.fillRect(x, height - 16, 0.5, 16);
      pen.fillText(String(this.numbers[at]), x + 4, height - 10);
    }
    pen.fillStyle = palette.named("worse");
    for (const cell of this.cellsOf(this.killed)) pen.fillRect(cell.x, height - 3, cell.width, 3);
  }

  /** @param {Strip} strip @param {number} part Of its width. */
  rankAt(strip, part) {
    const cells = this.cells();
    const { from, to } = cells[clamp(Math.floor(part * cells.length), 0, cells.length - 1)];
    return strip.extreme(from, to);
  }

  /** @param {Strip} strip */
  canvasFor(strip) {
    const { session } = this;
    const canvas = element("canvas", "");
    attachTooltip(canvas, ({ offsetX }) => {
      const at = this.rankAt(strip, offsetX / canvas.clientWidth);
      return rankTooltip(session, strip, at, this.numbers[at], mpiShares(this.strips(), at));
    });
    onDrag(canvas, {
      drag: (pressed, reached, isDone) => {
        const [left, right] = [Math.min(pressed, reached), Math.max(pressed, reached)];
        const { from, to } = this.shown();
        this.pane.style.setProperty("--drag-from", isDone ? "" : `${left * 100}%`);
        this.pane.style.setProperty("--drag-to", isDone ? "" : `${right * 100}%`);
        const [first, end] = [left, right].map((part) => from + part * (to - from));
        if (isDone) session.state.set({ ranks: `${Math.floor(first)}-${Math.ceil(end)}` });
      },
      click: (part) => {
        const rank = this.numbers[this.rankAt(strip, part)];
        const { lanes } = session.profile.details.timeline;
        const threads = joinNumbers([...lanes.keys()].filter((lane) => lanes[lane].rank === rank));
        session.state.set({ function: String(strip.subject.fn ?? ""), threads });
      },
    });
    return canvas;
  }
}
