// The resident size over time, below the threads: of all processes, or of the chosen threads' own.

import { beginDrawing, byId, canvasById, onResize } from "./dom.js";
import { formatAmount, formatMoment } from "./format.js";
import { attachTooltip } from "./tooltip.js";
import { factList } from "./widgets.js";

/** @import { Session } from "./session.js" */

const LISTED_PROCESSES = 6;

/** @param {number[]} steps @param {number} time */
function residentAt(steps, time) {
  let at = 0;
  while (at < steps.length && steps[at] <= time) at += 2;
  return at ? steps[at - 1] : 0;
}

/** @param {number[]} steps @param {number} begin @param {number} end */
function residentPeak(steps, begin, end) {
  let peak = residentAt(steps, begin);
  for (let at = 0; at < steps.length; at += 2)
    if (steps[at] >= begin && steps[at] < end) peak = Math.max(peak, steps[at + 1]);
  return peak;
}

/** @param {ResidentProcess[]} processes */
function sumOfSteps(processes) {
  const changes = processes.flatMap(({ steps }) =>
    steps.flatMap((time, at) =>
      at % 2 ? [] : [{ time, by: steps[at + 1] - (at ? steps[at - 1] : 0) }],
    ),
  );
  let sum = 0;
  return changes.sort((a, b) => a.time - b.time).flatMap(({ time, by }) => [time, (sum += by)]);
}

export class ResidentTrack {
  canvas = canvasById("resident-track");

  /** @param {Session} session @param {ResidentDetails} resident */
  constructor(session, resident) {
    const { state, profile } = session;
    this.session = session;
    this.chosen = state.derive(["threads"], () => {
      const lanes = session.chosenLanes().map((lane) => profile.details.timeline.lanes[lane]);
      if (!lanes.length) return resident;
      const processes = resident.processes.filter(({ pid, rank }) =>
        lanes.some((lane) => lane.pid === pid && lane.rank === rank),
      );
      return { processes, steps: sumOfSteps(processes) };
    });
    byId("resident").hidden = false;
    state.watch(["window", "time", "threads", "theme"], () => this.paint());
    onResize(this.canvas, () => this.paint());
    attachTooltip(this.canvas, (event) => this.describe(event));
  }

  /** The times at the two edges. */
  shown() {
    const { session } = this;
    const { from, to } = session.shownTicks();
    return [session.profile.timeAt(from), session.profile.timeAt(to)];
  }

  /** Likewise of the range. Sizes are also read before the first sample and after the last. @returns {[number, number]} */
  selected() {
    const { profile } = this.session;
    const { from, to } = this.session.scope();
    return [
      from ? profile.timeAt(from) : 0,
      to < profile.details.timeline.ticks ? profile.timeAt(to) : Infinity,
    ];
  }

  paint() {
    const { pen, width, height } = beginDrawing(this.canvas);
    const { steps } = this.chosen();
    const peak = residentPeak(steps, 0, Infinity);
    const selected = residentPeak(steps, ...this.selected());
    byId("resident-peak").textContent = selected
      ? `peak ${formatAmount(selected, "bytes")}`
      : "unknown";
    pen.fillStyle = this.session.palette.named("sunken");
    pen.fillRect(0, 0, width, height);
    const [begin, end] = this.shown();
    /** @param {number} time */
    const xOf = (time) => Math.round(((time - begin) / (end - begin)) * width);
    pen.fillStyle = this.session.palette.named("faint");
    for (let at = 0; at < steps.length; at += 2) {
      const [left, right] = [xOf(steps[at]), xOf(steps[at + 2] ?? end)];
      const bar = Math.ceil((height * steps[at + 1]) / peak);
      pen.fillRect(left, height - bar, Math.max(right - left, 1), bar);
    }
  }

  /** @param {MouseEvent} event */
  describe({ offsetX }) {
    const [begin, end] = this.shown();
    const step = (end - begin) / this.canvas.clientWidth;
    const time = begin + offsetX * step;
    const { steps, processes } = this.chosen();
    const largest = processes
      .map((process) => ({ ...process, bytes: residentAt(process.steps, time) }))
      .filter(({ bytes }) => bytes)
      .sort((a, b) => b.bytes - a.bytes)
      .slice(0, LISTED_PROCESSES);
    return [
      `${formatAmount(residentAt(steps, time), "bytes")} resident at ${formatMoment(time, step)}`,
      factList(
        largest.map(({ name, pid, rank, bytes }) => [
          rank === undefined ? `${name} ${pid}` : `rank ${rank} · ${name}`,
          formatAmount(bytes, "bytes"),
        ]),
      ),
    ];
  }
}
