// Where the frames of a flame graph go.

/** @import { FlameTree, Frame } from "./flame_tree.js" */

/**
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {Box} [parent]
 * @property {number} x
 * @property {number} width
 * @property {number} tail Where the boxes of its children end.
 * @property {number} rest The width, from there on, of the children that are too narrow for a box.
 */

const LEAST_BOX_WIDTH = 0.5;

/**
 * The boxes of each row, from left to right, with `focus` and its ancestors at full width.
 *
 * @param {FlameTree} tree @param {Frame} focus @param {number} width @param {number} mostRows
 */
export function layOutFlame(tree, focus, width, mostRows) {
  /** @type {Box[][]} */
  const rows = [];
  for (let /** @type {Frame | null} */ frame = focus; frame; frame = frame.parent)
    rows.push([{ frame, x: 0, width, tail: 0, rest: 0 }]);
  rows.reverse().forEach(([box], depth) => (box.parent = rows[depth - 1]?.[0]));
  const scale = width / tree.sizeOf(focus);
  while (rows.length < mostRows) {
    /** @type {Box[]} */
    const row = [];
    for (const box of rows[rows.length - 1]) {
      for (const frame of tree.childrenOf(box.frame)) {
        const size = tree.sizeOf(frame) * scale;
        if (size < LEAST_BOX_WIDTH) box.rest += size;
        else {
          row.push({ frame, parent: box, x: box.tail, width: size, tail: box.tail, rest: 0 });
          box.tail += size;
        }
      }
    }
    if (!row.length) break;
    rows.push(row);
  }
  return rows;
}

/** The children that a box's `rest` stands for. @param {FlameTree} tree @param {Box} box */
export function narrowChildren(tree, { frame, width }) {
  const scale = width / tree.sizeOf(frame);
  return tree.childrenOf(frame).filter((child) => tree.sizeOf(child) * scale < LEAST_BOX_WIDTH);
}
