// The flame graph: zooming, by pointer and by keys. Its canvas holds only the rows in sight.

import { beginDrawing, byId, canvasById, fill, onKeys, onResize, reveal } from "./dom.js";
import { layOutFlame } from "./flame_layout.js";
import { flameMarks, matchShares } from "./flame_marks.js";
import { flameLegend, frameSummary, frameTooltip, restTooltip } from "./flame_notes.js";
import { FLAME_ROW, FlamePainter } from "./flame_paint.js";
import { NONE } from "./forest.js";
import { SCOPE_KEYS } from "./session.js";
import { attachTooltip } from "./tooltip.js";

/** @import { Box } from "./flame_layout.js" */
/** @import { Frame } from "./flame_tree.js" */
/** @import { Session } from "./session.js" */

const ROWS_AHEAD = 40; // laid out below those in sight
const ANCESTORS_IN_SIGHT = 0.4; // their part of the height, after a zoom

export class FlameGraph {
  canvas = canvasById("flame");
  scroller = byId("flame-scroll");
  /** @type {Box[][]} */
  rows = [];
  /** @type {Frame | null} Where the keys are. */
  cursor = null;
  /** @type {Frame | null} */
  paintedFocus = null;
  paintedTop = 0;

  /** @param {Session} session */
  constructor(session) {
    const { state } = session;
    this.session = session;
    this.matchShare = state.derive([...SCOPE_KEYS, "view", "side", "search"], () =>
      matchShares(session),
    );
    /** @type {import("./flame_marks.js").FlameMarks} */
    this.marks = { waiting: null, matching: null };
    // These give another graph, in which the old offset means nothing.
    state.watch(["view", "threads", "show"], () => (this.scroller.scrollTop = 0));
    state.watch([...SCOPE_KEYS, "view", "side", "zoom", "function", "search", "theme"], () =>
      this.update(),
    );
    onResize(this.scroller, () => this.update());
    this.scroller.addEventListener("scroll", () => {
      if (this.scroller.scrollTop !== this.paintedTop) this.update();
    });
    this.listenToPointer();
    this.listenToKeys();
  }

  update() {
    const { clientWidth, clientHeight } = this.scroller;
    if (!clientWidth) return;
    const [tree, focus] = [this.session.tree(), this.session.focus()];
    let top = this.scroller.scrollTop;
    if (focus !== this.paintedFocus) {
      this.cursor = focus;
      if (focus.depth || this.paintedFocus?.depth) top = this.topFor(focus, top);
    }
    const depth = Math.max(Math.ceil((top + clientHeight) / FLAME_ROW), focus.depth);
    this.rows = layOutFlame(tree, focus, clientWidth, depth + ROWS_AHEAD);
    this.marks = flameMarks(this.session, this.rows, this.matchShare());
    const height = Math.max(
      (this.rows.length + 1) * FLAME_ROW,
      focus.depth ? top + clientHeight : 0,
    );
    byId("flame-space").style.height = `${height}px`;
    this.canvas.style.height = `${clientHeight}px`;
    this.scroller.scrollTop = top;
    this.paintedFocus = focus;
    this.paint();
    fill(byId("legend"), flameLegend(this.session, this.rows));
  }

  /** A frame stays under the pointer, unless that leaves little room for its callees. @param {Frame} focus @param {number} top */
  topFor(focus, top) {
    const [y, { clientHeight }] = [focus.depth * FLAME_ROW - top, this.scroller];
    if (y >= 0 && y < clientHeight * 0.6) return top;
    const ancestors = Math.floor((clientHeight * ANCESTORS_IN_SIGHT) / FLAME_ROW);
    return Math.max(focus.depth - ancestors, 0) * FLAME_ROW;
  }

  paint() {
    const { pen, height } = beginDrawing(this.canvas);
    const painter = new FlamePainter(this.session, pen, this.marks);
    const top = (this.paintedTop = this.scroller.scrollTop);
    const [focus, chosen] = [this.session.focus(), this.session.chosen];
    const showsCursor = this.canvas.matches(":focus-visible");
    const end = Math.min(Math.ceil((top + height) / FLAME_ROW), this.rows.length);
    for (let depth = Math.max(Math.floor(top / FLAME_ROW) - 1, 0); depth < end; depth++) {
      const y = depth * FLAME_ROW - top;
      for (const box of this.rows[depth]) {
        painter.paint(box, y, depth < focus.depth);
        if (showsCursor && box.frame === this.cursor) painter.outline(box, y, 2);
        else if (box.frame.fn === chosen && chosen !== NONE && box.width > 3)
          painter.outline(box, y, 1);
      }
      for (const box of this.rows[depth]) painter.markMatches(box, y);
    }
    byId("flame-status").textContent = this.session.tree().sizeOf(focus)
      ? frameSummary(this.session, this.cursor ?? focus)
      : "No samples here";
  }

  /** @param {Frame} frame */
  zoomTo(frame) {
    this.session.state.setInTurn(
      { zoom: frame.id },
      { function: frame.fn === NONE ? "" : String(frame.fn) },
    );
  }

  /** The box at the pointer, or the one whose grey strip is. @param {MouseEvent} event */
  boxAt({ offsetX: x, offsetY }) {
    const depth = Math.floor((offsetY + this.scroller.scrollTop) / FLAME_ROW);
    const own = this.rows[depth]?.find((box) => x >= box.x && x < box.x + box.width);
    const above = this.rows[depth - 1]?.find((box) => x >= box.tail && x < box.tail + box.rest);
    return { box: own ?? above, isRest: !own };
  }

  listenToPointer() {
    const { session } = this;
    attachTooltip(this.canvas, (event) => {
      const { box, isRest } = this.boxAt(event);
      this.canvas.style.cursor = box ? "pointer" : "";
      if (!box) return null;
      const tree = session.tree();
      return isRest ? restTooltip(session, tree, box) : frameTooltip(session, tree, box.frame);
    });
    this.canvas.addEventListener("click", (event) => {
      const { box } = this.boxAt(event);
      // The first click of two has zoomed, and may have put another frame under the pointer.
      if (box && event.detail < 2) this.zoomTo(box.frame);
    });
  }

  listenToKeys() {
    const cursor = () => this.cursor ?? this.session.focus();
    const beside = (/** @type {number} */ step) => {
      const row = this.rows[cursor().depth] ?? [];
      return row[row.findIndex((box) => box.frame === cursor()) + step]?.frame;
    };
    const below = () => this.rows[cursor().depth + 1]?.find((box) => box.frame.parent === cursor());
    onKeys(this.canvas, {
      ArrowUp: () => this.moveTo(cursor().parent),
      ArrowDown: () => this.moveTo(below()?.frame),
      ArrowLeft: () => this.moveTo(beside(-1)),
      ArrowRight: () => this.moveTo(beside(1)),
      Enter: () => this.zoomTo(cursor()),
      Backspace: () => this.zoomTo(this.session.focus().parent ?? this.session.focus()),
    });
    for (const type of ["focus", "blur"]) this.canvas.addEventListener(type, () => this.paint());
  }

  /** @param {Frame | null | undefined} frame */
  moveTo(frame) {
    if (!frame) return;
    this.cursor = frame;
    reveal(this.scroller, frame.depth * FLAME_ROW, FLAME_ROW);
    this.session.state.adjust({ function: frame.fn === NONE ? "" : String(frame.fn) });
    this.update();
  }
}
