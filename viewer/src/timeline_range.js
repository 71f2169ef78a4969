// Selecting a range of time on the tracks, by pointer and by keys.

import { onDrag, onKeys } from "./dom.js";
import { clamp } from "./format.js";

/** @import { Session } from "./session.js" */

const RANGE_KEY_STEPS = 20; // across the timeline
const RANGE_EDGE_PIXELS = 5;

/** Moves the range, or with `resizes` its end. @param {Session} session @param {number} direction @param {boolean} resizes */
function nudgeRange(session, direction, resizes) {
  const shown = session.shownTicks();
  const step = Math.ceil((shown.to - shown.from) / RANGE_KEY_STEPS);
  let { from, to } = session.scope();
  if (from <= shown.from && to >= shown.to) [from, to] = [shown.from, shown.from + step];
  else if (resizes) to = clamp(to + direction * step, from + 1, shown.to);
  else {
    const shift = clamp(direction * step, shown.from - from, shown.to - to);
    [from, to] = [from + shift, to + shift];
  }
  session.state.adjust({ time: session.rangeText(from, to) });
}

/** @param {Session} session @param {HTMLCanvasElement} canvas */
export function mountRange(session, canvas) {
  const { state } = session;
  const tickAt = (/** @type {number} */ part) => {
    const { from, to } = session.shownTicks();
    return from + part * (to - from);
  };
  /** If the pointer is at an end of the range: the other end. @param {MouseEvent} event */
  const otherEnd = ({ offsetX }) => {
    const { from, to } = session.scope();
    const tick = tickAt(offsetX / canvas.clientWidth);
    const reach = tickAt(RANGE_EDGE_PIXELS / canvas.clientWidth) - tickAt(0);
    const [near, far] = tick - from < to - tick ? [from, to] : [to, from];
    return state.values.time && Math.abs(tick - near) <= reach ? far : undefined;
  };
  /** @type {number | undefined} */
  let anchor;
  canvas.addEventListener("pointerdown", (event) => (anchor = otherEnd(event)));
  canvas.addEventListener("mousemove", (event) => {
    if (!event.buttons) canvas.style.cursor = otherEnd(event) === undefined ? "" : "ew-resize";
  });
  onDrag(canvas, {
    drag: (pressed, reached, isDone) => {
      const ends = [anchor ?? tickAt(pressed), tickAt(reached)];
      state.adjust({
        time: session.rangeText(Math.floor(Math.min(...ends)), Math.ceil(Math.max(...ends))),
      });
      if (isDone) state.settle();
    },
    click: () => anchor === undefined && state.set({ time: "" }),
  });
  onKeys(canvas, {
    ArrowLeft: (event) => nudgeRange(session, -1, event.shiftKey),
    ArrowRight: (event) => nudgeRange(session, 1, event.shiftKey),
    Enter: () => state.set({ window: state.values.time }),
  });
}
