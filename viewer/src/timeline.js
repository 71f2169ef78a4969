// The tracks of the timeline. The range and the threads that are selected here drive the other
// panes, and the tracks show when the chosen function, or what the search matches, was on the stack.

import { beginDrawing, byId, canvasById, isLowWindow, onResize } from "./dom.js";
import { NONE } from "./forest.js";
import { clamp, formatMoment, roundStep } from "./format.js";
import { TRACK_KEYS } from "./session.js";
import { Bins, fullBin } from "./timeline_bins.js";
import { mountRange } from "./timeline_range.js";
import { attachTooltip } from "./tooltip.js";
import { mountTrackNames } from "./track_names.js";
import { TRACKS_IN_SIGHT } from "./tracks.js";
import { factList } from "./widgets.js";

/** @import { Session } from "./session.js" */

const TRACKS_IN_LOW_WINDOW = 4;
const LEAST_BAR_PIXELS = 1.5;
const [BIN_PIXELS, BIN_SAMPLES, LEAST_BINS] = [2, 12, 50];
const LAYER_COLOURS = ["marked", "running", "blocked-text", "blocked"]; // from the bottom up
const AXIS_LABEL_PIXELS = 90;

export class Timeline {
  canvas = canvasById("tracks");
  scroller = byId("lanes");

  /** @param {Session} session */
  constructor(session) {
    const { state, profile } = session;
    this.session = session;
    this.timeline = profile.details.timeline;
    this.laneHeight = this.timeline.lanes.length > 2 ? 22 : 32;
    this.scroller.style.setProperty("--lane-height", `${this.laneHeight}px`);
    this.shown = session.shownTicks;
    mountTrackNames(session);
    const most = isLowWindow() ? TRACKS_IN_LOW_WINDOW : TRACKS_IN_SIGHT;
    const { length } = this.timeline.lanes;
    const rows = length > TRACKS_IN_SIGHT ? most : length;
    this.scroller.style.height = `${rows * this.laneHeight}px`;
    this.bins = this.makeBins();
    /** @type {Float64Array | null} */
    this.marked = null;
    state.watch(["window", "function", "search"], () => this.refresh());
    state.watch(TRACK_KEYS, () => (this.scroller.scrollTop = 0));
    state.watch([...TRACK_KEYS, "time", "threads", "theme"], () => this.paint());
    onResize(this.scroller, () => this.refresh());
    this.scroller.addEventListener("scroll", () => this.paint());
    if (!this.timeline.tick) return;
    mountRange(session, this.canvas);
    attachTooltip(this.canvas, (event) => this.describe(event));
  }

  /** Gives `old` if it still fits. @param {Bins} [old] */
  makeBins(old) {
    const { profile } = this.session;
    const { from, to } = this.shown();
    // A bin of only a few samples would show their jitter.
    const least = profile.details.unit === "seconds" ? BIN_SAMPLES * profile.details.period : 0;
    const ticks = Math.ceil(
      Math.max(
        ((to - from) * BIN_PIXELS) / (this.canvas.clientWidth || 1),
        Math.min(least / this.timeline.tick || 0, (to - from) / LEAST_BINS),
      ),
    );
    const fits = old?.from === from && old.to === to && old.ticksPerBin === ticks;
    return fits ? old : new Bins(profile, { from, to }, ticks);
  }

  sumMarked() {
    const { session } = this;
    const matches = session.matches();
    if (!matches && session.chosen === NONE) return null;
    return this.bins.sumFlagged(
      matches?.leaves ?? session.profile.forest.leavesUnder(session.subject().nodes),
    );
  }

  refresh() {
    this.bins = this.makeBins(this.bins);
    this.marked = this.sumMarked();
    this.paint();
  }

  paint() {
    this.canvas.style.height = `${this.scroller.clientHeight}px`;
    const { pen, width, height } = beginDrawing(this.canvas);
    const { palette } = this.session;
    const [{ from, to, lanes: kept }, tracks] = [this.session.scope(), this.session.tracks()];
    const top = this.scroller.scrollTop;
    const end = Math.min(Math.ceil((top + height) / this.laneHeight), tracks.length);
    for (let row = Math.floor(top / this.laneHeight); row < end; row++) {
      const { lanes } = tracks[row];
      pen.globalAlpha = lanes.some((lane) => kept[lane]) ? 1 : 0.3;
      this.paintTrack(pen, lanes, row * this.laneHeight - top + 1);
    }
    pen.globalAlpha = 1;
    this.paintAxis();
    if (from === 0 && to === this.timeline.ticks) return;
    const [left, right] = [this.xOf(from), this.xOf(to)];
    pen.fillStyle = palette.named("veil");
    pen.fillRect(0, 0, Math.max(left, 0), height);
    pen.fillRect(right, 0, Math.max(width - right, 0), height);
    pen.fillStyle = palette.named("text");
    for (const x of [left, right - 1]) pen.fillRect(Math.round(x), 0, 1, height);
  }

  /** @param {CanvasRenderingContext2D} pen @param {number[]} lanes @param {number} y */
  paintTrack(pen, lanes, y) {
    const { palette, profile } = this.session;
    const [bins, height] = [this.bins, this.laneHeight - 3];
    const { from, to } = this.shown();
    const binWidth = (this.canvas.clientWidth * bins.ticksPerBin) / (to - from);
    // A bin holds a whole number of samples, so that of a busy thread can be one or two short.
    const slack = profile.details.unit === "seconds" ? 2 * profile.details.period : 0;
    const [all, marked] = [bins.over(lanes, bins.all), bins.over(lanes, this.marked)];
    const isOneThread = lanes.length === 1 && this.timeline.lanes[lanes[0]].threads === 1;
    const peak = Math.max(bins.peak, isOneThread ? 0 : fullBin(all));
    const full = Math.max(peak - slack, 0.7 * peak);
    const paths = LAYER_COLOURS.map(() => new Path2D());
    for (let bin = 0; bin < bins.count; bin++) {
      const [running, blocked] = all.subarray(2 * bin);
      const [markedRunning, markedBlocked] = marked.subarray(2 * bin);
      const layers = [
        markedRunning,
        running - markedRunning,
        markedBlocked,
        blocked - markedBlocked,
      ];
      const sum = running + blocked;
      if (!sum) continue;
      const scale = clamp((height * sum) / full, LEAST_BAR_PIXELS, height) / sum;
      const [left, right] = [Math.round(bin * binWidth), Math.round((bin + 1) * binWidth)];
      let bottom = y + height;
      layers.forEach((weight, layer) => {
        if (weight)
          paths[layer].rect(left, (bottom -= weight * scale), right - left, weight * scale);
      });
    }
    pen.fillStyle = palette.named("sunken");
    pen.fillRect(0, y, this.canvas.clientWidth, height);
    LAYER_COLOURS.forEach((colour, layer) => {
      pen.fillStyle = palette.named(colour);
      pen.fill(paths[layer]);
    });
  }

  paintAxis() {
    const { palette, profile } = this.session;
    const { pen, width, height } = beginDrawing(canvasById("axis"));
    pen.font = `10.5px ${palette.named("sans")}`;
    pen.fillStyle = palette.named("faint");
    if (!this.timeline.tick) return pen.fillText("This profile has no timeline.", 0, height / 2);
    const [begin, end] = [profile.timeAt(this.shown().from), profile.timeAt(this.shown().to)];
    const step = roundStep(((end - begin) * AXIS_LABEL_PIXELS) / width);
    for (let i = 0; i <= width / AXIS_LABEL_PIXELS; i++) {
      const time = (Math.ceil(begin / step) + i) * step;
      const x = Math.round(((time - begin) / (end - begin)) * width);
      const label = formatMoment(time, step);
      if (x + 5 + pen.measureText(label).width > width) break;
      pen.fillRect(x, height - 15, 0.5, 13);
      pen.fillText(label, x + 5, height - 9);
    }
  }

  /** @param {number} tick */
  xOf(tick) {
    const { from, to } = this.shown();
    return ((tick - from) / (to - from)) * this.canvas.clientWidth;
  }

  /** @param {MouseEvent} event */
  describe({ offsetX, offsetY }) {
    const { session } = this;
    const [bins, { from, to }] = [this.bins, this.shown()];
    const track =
      session.tracks()[Math.floor((offsetY + this.scroller.scrollTop) / this.laneHeight)];
    const bin = Math.floor((offsetX * (to - from)) / this.canvas.clientWidth / bins.ticksPerBin);
    if (!track || bin < 0 || bin >= bins.count) return null;
    const [running, blocked] = bins.over(track.lanes, bins.all).subarray(2 * bin);
    const [markedRunning, markedBlocked] = bins.over(track.lanes, this.marked).subarray(2 * bin);
    const [begin, end] = [bin, bin + 1].map((edge) =>
      formatMoment(session.profile.timeAt(from + edge * bins.ticksPerBin), this.timeline.tick),
    );
    const marked = markedRunning + markedBlocked;
    return [
      `${track.name}, ${begin} to ${end}`,
      factList([
        ["Running", session.amount(running)],
        blocked > 0 && ["Waiting", session.amount(blocked)],
        marked > 0 && [
          session.matches() ? "In matches" : "In the function",
          session.amount(marked),
        ],
      ]),
    ];
  }
}
