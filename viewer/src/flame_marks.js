// What is drawn over the frames of a flame graph: their waiting, and the way to each match.

import { findSpans } from "./flame_spans.js";
import { entryOf } from "./sums.js";

/** @import { Box } from "./flame_layout.js" */
/** @import { Frame } from "./flame_tree.js" */
/** @import { Session } from "./session.js" */

/**
 * Gives each frame's share that leads to a match, which it keeps. Below a match that is 0, since
 * there is no further to go.
 *
 * @param {Session} session
 */
export function matchShares(session) {
  const [tree, matched, matches] = [session.tree(), session.matched(), session.matches()];
  if (!matched || !matches) return null;
  /** @type {Map<Frame, number>} */
  const shares = new Map();
  const shareOf = (/** @type {Frame} */ frame) => {
    for (let above = frame.parent; above; above = above.parent)
      if (matches.functions[above.fn]) return 0;
    return tree.sizeIn(matched, frame) / tree.sizeOf(frame);
  };
  return (/** @type {Frame} */ frame) => entryOf(shares, frame, shareOf);
}

/** @param {Session} session @param {Box[][]} rows @param {((frame: Frame) => number) | null} matchShare */
export function flameMarks(session, rows, matchShare) {
  const { depth } = session.focus();
  const { hasBlocked, isComparison } = session.profile;
  const waitShare = (/** @type {Frame} */ { cost }) => cost.blocked / cost.weight;
  return {
    waiting: hasBlocked && !isComparison ? findSpans(rows, depth, waitShare) : null,
    matching: matchShare && findSpans(rows, depth, matchShare),
  };
}

/** @typedef {ReturnType<typeof flameMarks>} FlameMarks */
