// The edge between the main view and the lower panes.

import { byId, onKeys } from "./dom.js";
import { clamp } from "./format.js";

const LEAST_PANE_HEIGHT = 80;
const SPLITTER_KEY_STEP = 40;

export function mountSplitter() {
  const [splitter, panes] = [byId("splitter"), byId("panes")];
  const growPanes = (/** @type {number} */ pixels) => {
    const most = panes.offsetHeight + byId("stage").offsetHeight - 2 * LEAST_PANE_HEIGHT;
    const height = clamp(panes.offsetHeight + pixels, LEAST_PANE_HEIGHT, most);
    panes.style.setProperty("--panes-height", `${height}px`);
  };
  splitter.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  });
  splitter.addEventListener("pointermove", ({ pointerId, clientY }) => {
    const { top, height } = splitter.getBoundingClientRect();
    if (splitter.hasPointerCapture(pointerId)) growPanes(top + height / 2 - clientY);
  });
  onKeys(splitter, {
    ArrowUp: () => growPanes(SPLITTER_KEY_STEP),
    ArrowDown: () => growPanes(-SPLITTER_KEY_STEP),
  });
}
