// Where in each frame of a flame graph a part of its cost belongs: above the callees that have it.
// So a caller's waiting, or its share of what the search matches, points to where that is.

/** @import { Box } from "./flame_layout.js" */
/** @import { Frame } from "./flame_tree.js" */
/** @typedef {{ x: number, width: number }} Span */

const ROUNDING_PIXELS = 1e-6;

/** Joins it to the last, if they touch. @param {Span[]} spans @param {Span} span */
function appendSpan(spans, { x, width }) {
  const last = spans.at(-1);
  if (last && x - last.x - last.width < ROUNDING_PIXELS) last.width += width;
  else spans.push({ x, width });
}

/**
 * @param {Box[][]} rows @param {number} focusDepth Frames above it only show what is below them.
 * @param {(frame: Frame) => number} shareOf From 0 to 1.
 */
export function findSpans(rows, focusDepth, shareOf) {
  /** @type {Map<Box, Span[]>} */
  const found = new Map();
  for (const box of rows.toReversed().flat()) {
    let spans = found.get(box) ?? [];
    const width = box.frame.depth < focusDepth ? 0 : shareOf(box.frame) * box.width;
    const unplaced = spans.reduce((rest, span) => rest - span.width, width);
    if (width > box.width - ROUNDING_PIXELS) spans = [{ x: box.x, width }];
    else if (unplaced > ROUNDING_PIXELS) appendSpan(spans, { x: box.tail, width: unplaced });
    if (!spans.length) continue;
    found.set(box, spans);
    if (!box.parent) continue;
    const above = found.get(box.parent) ?? [];
    for (const span of spans) appendSpan(above, span);
    found.set(box.parent, above);
  }
  return found;
}
