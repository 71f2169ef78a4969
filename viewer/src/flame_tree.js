// The tree of functions that a flame graph shows, from the top down or from the leaves up.
//
// It is never built whole: a frame finds its children when it is first wide enough to show them. So
// the work follows the pixels, and the inverted tree, which can be vast, costs no more.

import { NONE } from "./forest.js";
import { entryOf } from "./sums.js";
import { Cost } from "./selection.js";

/** @import { Selection } from "./selection.js" */

export class Frame {
  cost = new Cost();
  /** Of Call. */
  flags = 0;
  /** With `depth`, it names this frame: its first node, or if inverted, that node's leaf. */
  witness = NONE;
  /** @type {number[]} Pairs of a node and its witness. */
  members = [];
  /** @type {Frame[] | null} */
  children = null;

  /** @param {number} fn @param {Frame | null} parent */
  constructor(fn, parent) {
    this.fn = fn;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get id() {
    return this.depth ? `${this.witness}.${this.depth}` : "";
  }
}

export class FlameTree {
  /** @param {Selection} selection @param {boolean} isInverted @param {"weight" | "before"} measure */
  constructor(selection, isInverted, measure) {
    this.selection = selection;
    this.isInverted = isInverted;
    this.measure = measure;
    this.root = new Frame(NONE, null);
    this.root.cost = selection.whole;
  }

  /** @param {Frame} frame */
  sizeOf(frame) {
    return frame.cost[this.measure];
  }

  /** @param {Selection} selection @param {Cost} cost @param {number} witness */
  addMember(selection, cost, witness) {
    if (this.isInverted) selection.addSelf(cost, witness);
    else selection.addTotal(cost, witness);
  }

  /** A frame's size in a part of the tree's selection. @param {Selection} part @param {Frame} frame */
  sizeIn(part, { parent, members }) {
    const cost = parent ? new Cost() : part.whole;
    for (let i = 1; i < members.length; i += 2) this.addMember(part, cost, members[i]);
    return cost[this.measure];
  }

  /** The frame's part of a function's cost. @param {Frame} frame @returns {import("./changes.js").Compared} */
  compared(frame) {
    if (!this.isInverted) return { fn: frame.fn, kind: "total", cost: frame.cost };
    return { fn: this.selection.forest.fn[frame.witness] ?? NONE, kind: "self", cost: frame.cost };
  }

  /** The largest first. @param {Frame} frame */
  childrenOf(frame) {
    if (frame.children) return frame.children;
    const { fn, site } = this.selection.forest;
    /** @type {Map<number, Frame>} */
    const children = new Map();
    const newChild = (/** @type {number} */ id) => new Frame(id, frame);
    /** @param {number} node @param {number} witness */
    const join = (node, witness) => {
      const child = entryOf(children, fn[node], newChild);
      if (child.witness === NONE) child.witness = witness;
      child.members.push(node, witness);
      child.flags |= this.selection.profile.sites.flags[site[node]];
      this.addMember(this.selection, child.cost, witness);
    };
    if (this.isInverted) this.visitCallers(frame, join);
    else this.visitCallees(frame, join);
    frame.children = [...children.values()]
      .filter((child) => this.sizeOf(child) > 0)
      .sort((a, b) => this.sizeOf(b) - this.sizeOf(a) || a.fn - b.fn);
    return frame.children;
  }

  /** @param {Frame} frame @param {(node: number, witness: number) => void} visit */
  visitCallees({ parent, members }, visit) {
    const { count, end } = this.selection.forest;
    /** @param {number} first @param {number} limit */
    const visitSiblings = (first, limit) => {
      for (let node = first; node < limit; node = end[node])
        if (this.selection.reaches(node)) visit(node, node);
    };
    if (!parent) visitSiblings(0, count);
    for (let i = 0; i < members.length; i += 2) visitSiblings(members[i] + 1, end[members[i]]);
  }

  /** @param {Frame} frame @param {(node: number, witness: number) => void} visit */
  visitCallers({ parent, members }, visit) {
    const { forest, weight } = this.selection;
    if (!parent)
      forest.leafNode.forEach((node, leaf) => weight[leaf + 1] > weight[leaf] && visit(node, node));
    for (let i = 0; i < members.length; i += 2)
      if (forest.parent[members[i]] !== NONE) visit(forest.parent[members[i]], members[i + 1]);
  }

  /** The frame with this id, or its nearest ancestor that has samples. @param {string} id */
  find(id) {
    const { fn, parent, count } = this.selection.forest;
    const [witness, depth] = id.split(".").map((part) => parseInt(part, 10));
    const path = [];
    for (let node = witness; node >= 0 && node < count; node = parent[node]) path.push(fn[node]);
    if (!this.isInverted) path.reverse();
    let frame = this.root;
    for (const step of path.slice(0, depth)) {
      const child = this.childrenOf(frame).find((each) => each.fn === step);
      if (!child) break;
      frame = child;
    }
    return frame;
  }
}
