// The flame graph: zooming, by pointer and by keys. Its canvas holds only the rows in sight.

import { beginDrawing, byId, canvasById, fill, onKeys, onResize, reveal } from "./dom.js";
import { flameLegend, frameSummary, frameTooltip } from "./flame_notes.js";
import { FLAME_ROW, FlamePainter } from "./flame_paint.js";
import { FlameTree, layOutFlame } from "./flame_tree.js";
import { NONE } from "./forest.js";
import { SCOPE_KEYS } from "./session.js";
import { attachTooltip } from "./widgets.js";

/** @import { Box, Frame } from "./flame_tree.js" */
/** @import { Session } from "./session.js" */

const ROWS_AHEAD = 40; // laid out below those in sight
const ANCESTORS_IN_SIGHT = 2; // after a zoom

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
    const { state, profile } = session;
    this.session = session;
    this.tree = state.derive([...SCOPE_KEYS, "view", "side"], () => {
      const measure = profile.isComparison && state.values.side === "before" ? "before" : "weight";
      return new FlameTree(session.selection(), state.values.view === "inverted", measure);
    });
    this.focus = state.derive([...SCOPE_KEYS, "view", "side", "zoom"], () =>
      this.tree().find(state.values.zoom),
    );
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
    const focus = this.focus();
    let top = this.scroller.scrollTop;
    if (focus !== this.paintedFocus) {
      this.cursor = focus;
      const [was, is] = [this.paintedFocus, focus];
      if (was?.fn !== is.fn || was.depth !== is.depth) top = this.topFor(focus, top);
    }
    const depth = Math.max(Math.ceil((top + clientHeight) / FLAME_ROW), focus.depth);
    this.rows = layOutFlame(this.tree(), focus, clientWidth, depth + ROWS_AHEAD);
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
    const y = focus.depth * FLAME_ROW - top;
    if (y >= 0 && y < this.scroller.clientHeight * 0.6) return top;
    return Math.max(focus.depth - ANCESTORS_IN_SIGHT, 0) * FLAME_ROW;
  }

  paint() {
    const { pen, height } = beginDrawing(this.canvas);
    const painter = new FlamePainter(this.session, pen);
    const top = (this.paintedTop = this.scroller.scrollTop);
    const [focus, chosen] = [this.focus(), this.session.chosen];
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
    }
    byId("flame-status").textContent = this.tree().sizeOf(focus)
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

  /** @param {MouseEvent} event */
  frameAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / FLAME_ROW)];
    return row?.find((box) => offsetX >= box.x && offsetX < box.x + box.width)?.frame;
  }

  listenToPointer() {
    attachTooltip(this.canvas, (event) => {
      const frame = this.frameAt(event);
      this.canvas.style.cursor = frame ? "pointer" : "";
      return frame ? frameTooltip(this.session, this.tree(), frame) : null;
    });
    this.canvas.addEventListener("click", (event) => {
      const frame = this.frameAt(event);
      if (frame) this.zoomTo(frame);
    });
  }

  listenToKeys() {
    const cursor = () => this.cursor ?? this.focus();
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
      Backspace: () => this.zoomTo(this.focus().parent ?? this.focus()),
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
