// Edges that can be dragged: between two panes, and at the end of a column.

import { onKeys } from "./dom.js";
import { clamp } from "./format.js";

const LEAST_PANE_SIZE = 60;
const EDGE_KEY_STEP = 40;

/**
 * Reports how far an edge should move, by pointer or by keys. A double click resets it.
 *
 * @param {HTMLElement} edge @param {() => boolean} movesAcross
 * @param {{ move: (pixels: number) => void, reset: () => void }} react
 */
export function onEdgeMove(edge, movesAcross, { move, reset }) {
  edge.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    edge.setPointerCapture(event.pointerId);
  });
  edge.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (!edge.hasPointerCapture(pointerId)) return;
    const { x, y, width, height } = edge.getBoundingClientRect();
    move(movesAcross() ? clientX - x - width / 2 : clientY - y - height / 2);
  });
  edge.addEventListener("dblclick", reset);
  const [back, forth] = [() => move(-EDGE_KEY_STEP), () => move(EDGE_KEY_STEP)];
  onKeys(edge, { ArrowUp: back, ArrowLeft: back, ArrowDown: forth, ArrowRight: forth });
}

/** @param {Element} splitter */
function panesBeside({ previousElementSibling: before, nextElementSibling: after }) {
  return /** @type {HTMLElement[]} */ ([before, after]);
}

/** Its direction is that of its flex box, which depends on the window. @param {HTMLElement} splitter */
function mountSplitter(splitter) {
  const box = /** @type {HTMLElement} */ (splitter.parentElement);
  const isAcross = () => getComputedStyle(box).flexDirection === "row";
  const sizeOf = (/** @type {HTMLElement} */ pane) =>
    pane.getBoundingClientRect()[isAcross() ? "width" : "height"];
  const [before, after] = panesBeside(splitter);
  const panes = [...box.querySelectorAll(":scope > .splitter")].flatMap(panesBeside);
  splitter.hidden = before.hidden;
  splitter.addEventListener("focus", () => {
    splitter.ariaOrientation = isAcross() ? "vertical" : "horizontal";
  });
  onEdgeMove(splitter, isAcross, {
    move: (pixels) => {
      const room = (/** @type {HTMLElement} */ pane) => Math.max(sizeOf(pane) - LEAST_PANE_SIZE, 0);
      const by = clamp(pixels, -room(before), room(after));
      const sizes = panes.map(
        (pane) => sizeOf(pane) + (pane === before ? by : pane === after ? -by : 0),
      );
      // All get a size, so that they keep their proportions when the window changes.
      panes.forEach((pane, at) => (pane.style.flex = `${sizes[at]} 1 ${sizes[at]}px`));
    },
    reset: () => panes.forEach((pane) => (pane.style.flex = "")),
  });
}

export function mountSplitters() {
  for (const splitter of document.querySelectorAll(".splitter"))
    mountSplitter(/** @type {HTMLElement} */ (splitter));
}
