// The call trees of the page's runs, by line, as arrays in preorder. src/report/html/forest.h
// describes the columns.
//
// A node that has samples of its own is a leaf. Leaves are numbered in preorder too, so those at or
// below a node are consecutive, and its total is a difference of two running sums.

/** @import { Columns } from "./blocks.js" */

export const NONE = -1;

/** How the calls that a node stands for were made. Only sums.js sets the last. */
export const Call = { REAL: 1, INLINED: 2, INFERRED: 4, RECURSIVE: 8 };

/** Whose cost a function has besides its own. */
export const Mark = { HAS_UNNAMED: 1, FOLDED: 2 };

/** A function, or "[blocked: read]", or "[cut: REASON]". */
export const Kind = { REAL: 0, SYSTEM: 1, GAP: 2, BLOCKED: 3 };

export class Functions {
  /** @param {Details} details @param {Columns} columns */
  constructor(details, columns) {
    this.count = details.names.length;
    this.name = details.names;
    this.briefName = details.briefNames.map((brief, fn) =>
      brief === null ? this.name[fn].split("(", 1)[0] : brief || this.name[fn],
    );
    this.kind = columns["function.kind"].take(this.count);
    this.marks = columns["function.marks"].take(this.count);
    this.module = columns["function.module"].take(this.count);
    this.file = columns["function.file"].take(this.count);
    this.line = columns["function.line"].take(this.count);
    this.firstSite = columns["function.sites"].takeOffsets(this.count);
  }
}

/** The lines of each function that are on some stack. */
export class Sites {
  /** @param {number} count @param {Functions} functions @param {Columns} columns */
  constructor(count, functions, columns) {
    this.flags = columns["site.flags"].take(count);
    this.file = new Int32Array(count);
    this.line = new Int32Array(count);
    const [files, lines] = [columns["site.file"], columns["site.line"]];
    for (let fn = 0; fn < functions.count; fn++) {
      let [file, line] = [functions.file[fn], functions.line[fn]];
      for (let site = functions.firstSite[fn]; site < functions.firstSite[fn + 1]; site++) {
        this.file[site] = file += files.nextSigned();
        this.line[site] = line += lines.nextSigned();
      }
    }
  }
}

export class Forest {
  /** @param {Details} details @param {Functions} functions @param {Columns} columns */
  constructor(details, functions, columns) {
    this.count = details.nodes;
    // These three begin as their columns, and are decoded in place.
    this.parent = columns["node.shape"].take(this.count);
    this.fn = columns["node.callee"].take(this.count);
    this.site = columns["node.site"].take(this.count);
    /** The node after the last descendant. */
    this.end = new Int32Array(this.count);
    this.firstLeaf = new Int32Array(this.count + 1);
    this.leafNode = new Int32Array(details.runs.reduce((sum, run) => sum + run.leaves, 0));
    this.decodeShape();
    for (let open = this.count - 1; open !== NONE; open = this.parent[open])
      this.end[open] = this.count;
    const firstCallee = columns["site.callees"].takeOffsets(details.sites + 1);
    const callees = columns["callee.function"].take(firstCallee[details.sites + 1]);
    this.decodeSites(
      firstCallee,
      callees.map((fn) => functions.firstSite[fn]),
    );
    this.findFunctions(functions.firstSite);
  }

  decodeShape() {
    const { count, parent, end, firstLeaf, leafNode } = this;
    let leaves = 0;
    for (let node = 0; node < count; node++) {
      const shape = parent[node];
      let above = node - 1;
      for (let ascents = shape >> 1; ascents > 0; ascents--) {
        end[above] = node;
        above = parent[above];
      }
      parent[node] = above;
      if (shape & 1) leafNode[leaves++] = node;
      firstLeaf[node + 1] = leaves;
    }
  }

  /**
   * Each node waits for its parent's site, so the usual case takes a single step through memory.
   *
   * @param {Int32Array} firstCallee By site. @param {Int32Array} callees The first site of each.
   */
  decodeSites(firstCallee, callees) {
    const { count, parent, fn: choices, site } = this;
    const usual = firstCallee.map((first) => callees[Math.min(first, callees.length - 1)]);
    const aboveRoots = firstCallee.length - 2;
    for (let node = 0; node < count; node++) {
      const caller = parent[node] === NONE ? aboveRoots : site[parent[node]];
      site[node] += choices[node] ? callees[firstCallee[caller] + choices[node]] : usual[caller];
    }
  }

  /** @param {Int32Array} firstSite By function. */
  findFunctions(firstSite) {
    const { count, fn, site } = this;
    const ofSite = new Int32Array(firstSite[firstSite.length - 1]);
    for (let id = 0; id + 1 < firstSite.length; id++)
      ofSite.fill(id, firstSite[id], firstSite[id + 1]);
    for (let node = 0; node < count; node++) fn[node] = ofSite[site[node]];
  }

  /** A function's nodes, in order. @param {number} fn */
  nodesOf(fn) {
    const nodes = [];
    for (let node = -1; (node = this.fn.indexOf(fn, node + 1)) >= 0;) nodes.push(node);
    return nodes;
  }

  /** Flags the leaves at or below these nodes, which are in order. @param {number[]} nodes */
  leavesUnder(nodes) {
    const { end, firstLeaf } = this;
    const leaves = new Uint8Array(this.leafNode.length);
    let filledUntil = 0;
    for (const node of nodes) {
      if (node < filledUntil) continue;
      filledUntil = end[node];
      leaves.fill(1, firstLeaf[node], firstLeaf[filledUntil]);
    }
    return leaves;
  }

  /** The nodes of flagged functions that no other encloses. @param {Uint8Array} flagged */
  outermostOf(flagged) {
    const { count, fn, end } = this;
    const nodes = [];
    for (let node = 0; node < count; node = flagged[fn[node]] ? end[node] : node + 1)
      if (flagged[fn[node]]) nodes.push(node);
    return nodes;
  }
}
