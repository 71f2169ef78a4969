// Draws the boxes of a flame graph.

import { realChange } from "./changes.js";
import { Call, Kind, NONE } from "./forest.js";
import { splitScope } from "./names.js";

/** @import { Box } from "./flame_layout.js" */
/** @import { Frame } from "./flame_tree.js" */
/** @import { FlameMarks } from "./flame_marks.js" */
/** @import { Session } from "./session.js" */

export const FLAME_ROW = 19;
const BOX_HEIGHT = FLAME_ROW - 1;
const LEAST_ROUND_WIDTH = 5;
const LABEL_INSET = 5;
const LEAST_LABEL_WIDTH = 26;
const MATCH_MARK = 3; // its height, and its least width

/** @param {Frame} frame */
function isInlined({ flags }) {
  return (flags & (Call.INLINED | Call.REAL)) === Call.INLINED;
}

export class FlamePainter {
  font = "";

  /** @param {Session} session @param {CanvasRenderingContext2D} pen @param {FlameMarks} marks */
  constructor(session, pen, marks) {
    this.marks = marks;
    this.session = session;
    this.pen = pen;
    this.matches = session.matches()?.functions;
    const named = (/** @type {string} */ name) => session.palette.named(name);
    this.theme = {
      text: named("text"),
      ink: named("ink"),
      faint: named("faint"),
      muted: named("muted"),
      blocked: named("blocked-frame"),
      marked: named("marked"),
      sans: named("sans"),
    };
  }

  /** @param {Box} box @param {number} y @param {boolean} isAncestor Of the zoomed frame. */
  paint(box, y, isAncestor) {
    const { pen, theme } = this;
    const { frame } = box;
    const isMuted = frame.fn === NONE || this.matches?.[frame.fn] === 0;
    pen.globalAlpha = isAncestor ? 0.65 : 1;
    pen.fillStyle = isMuted ? theme.muted : this.fillOf(frame);
    if (box.width > LEAST_ROUND_WIDTH) {
      pen.beginPath();
      pen.roundRect(box.x, y, box.width - 1, BOX_HEIGHT, 2.5);
      pen.fill();
      this.mark(box, y, isMuted);
    } else {
      pen.fillRect(box.x, y, box.width * 0.8, BOX_HEIGHT);
    }
    pen.globalAlpha = 1;
    if (box.width >= LEAST_LABEL_WIDTH)
      this.label(box, y, isMuted ? theme.faint : this.inkOf(frame));
    // Without this, many small callees would look like the frame's own time.
    if (box.rest) {
      pen.fillStyle = theme.muted;
      pen.fillRect(box.tail, y + FLAME_ROW, box.rest, BOX_HEIGHT);
    }
  }

  /** Underlines what leads to a match, however narrow or deep that is. @param {Box} box @param {number} y */
  markMatches(box, y) {
    if (this.matches?.[box.frame.fn] && box.width > MATCH_MARK) return;
    const last = this.pen.canvas.clientWidth - MATCH_MARK;
    this.pen.fillStyle = this.theme.marked;
    for (const { x, width } of this.marks.matching?.get(box) ?? [])
      this.pen.fillRect(
        Math.min(x, last),
        y + FLAME_ROW - MATCH_MARK,
        Math.max(width, MATCH_MARK),
        MATCH_MARK,
      );
  }

  /** @param {Frame} frame */
  fillOf(frame) {
    const { palette, profile } = this.session;
    if (profile.isComparison)
      return palette.ofChange(realChange(this.session, this.session.tree().compared(frame)));
    return palette.ofFunction(frame.fn, isInlined(frame));
  }

  /** @param {Frame} frame */
  inkOf({ fn }) {
    const { functions, isComparison } = this.session.profile;
    const isGrey = functions.kind[fn] === Kind.GAP || functions.kind[fn] === Kind.SYSTEM;
    return isComparison || isGrey ? this.theme.text : this.theme.ink;
  }

  /** @param {Box} box @param {number} y @param {boolean} isMuted */
  mark(box, y, isMuted) {
    const { pen, theme } = this;
    const { frame, x, width } = box;
    const { functions } = this.session.profile;
    const waits = this.marks.waiting?.get(box);
    if (waits && !isMuted)
      this.inside(() => {
        pen.fillStyle = theme.blocked;
        for (const span of waits) pen.fillRect(span.x, y, span.width, BOX_HEIGHT);
      });
    if (functions.kind[frame.fn] === Kind.GAP) this.inside(() => this.hatch(x, y, width));
    if (frame.flags & Call.INFERRED) {
      pen.fillStyle = isMuted ? theme.faint : this.inkOf(frame);
      for (let at = x; at + 2 < x + width; at += 4) pen.fillRect(at, y, 2, 1.5);
    }
  }

  /** Clips to the box that was last filled. @param {() => void} draw */
  inside(draw) {
    this.pen.save();
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  /** @param {number} x @param {number} y @param {number} width */
  hatch(x, y, width) {
    const { pen } = this;
    pen.beginPath();
    for (let at = x - BOX_HEIGHT; at < x + width; at += 6) {
      pen.moveTo(at, y + BOX_HEIGHT);
      pen.lineTo(at + BOX_HEIGHT, y);
    }
    pen.globalAlpha = 0.35;
    pen.strokeStyle = this.theme.faint;
    pen.stroke();
  }

  /** @param {Box} box @param {number} y @param {string} colour */
  label({ frame, x, width }, y, colour) {
    const { pen } = this;
    const font = `${isInlined(frame) ? "italic " : ""}11.5px ${this.theme.sans}`;
    if (font !== this.font) pen.font = this.font = font;
    pen.fillStyle = colour;
    const text = this.fit(frame.fn, width - 2 * LABEL_INSET);
    pen.fillText(text, x + LABEL_INSET, y + BOX_HEIGHT / 2 + 1);
  }

  /** Gives up arguments first, then scopes, then the end. @param {number} fn @param {number} room */
  fit(fn, room) {
    const { functions, names } = this.session.profile;
    const name = fn === NONE ? "All" : functions.name[fn];
    const excess = (/** @type {string} */ text) => this.pen.measureText(text).width / room;
    if (name.length < room / 3 && excess(name) <= 1) return name;
    const brief = (fn === NONE ? name : functions.briefName[fn]).slice(0, 1000);
    const [[, last], variant] = [splitScope(brief), names.variantOf(fn)];
    const forms = variant ? [`${brief} ${variant}`, `${last} ${variant}`] : [];
    const fitting = [...forms, brief, last].find((form) => excess(form) <= 1);
    if (fitting !== undefined) return fitting;
    let length = Math.floor(last.length / excess(last));
    while (length > 1 && excess(`${last.slice(0, length)}…`) > 1) length--;
    return length > 1 ? `${last.slice(0, length)}…` : "";
  }

  /** @param {Box} box @param {number} y @param {number} thickness */
  outline({ x, width }, y, thickness) {
    const { pen } = this;
    const inset = thickness / 2;
    pen.beginPath();
    pen.roundRect(
      x + inset,
      y + inset,
      Math.max(width - 1 - thickness, 0),
      BOX_HEIGHT - thickness,
      2,
    );
    pen.strokeStyle = this.theme.text;
    pen.lineWidth = thickness;
    pen.stroke();
    pen.lineWidth = 1;
  }
}
