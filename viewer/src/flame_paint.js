// Draws the boxes of a flame graph.

import { Call, Kind, NONE } from "./forest.js";
import { splitScope } from "./names.js";

/** @import { Box, Frame } from "./flame_tree.js" */
/** @import { Session } from "./session.js" */

export const FLAME_ROW = 19;
const BOX_HEIGHT = FLAME_ROW - 1;
const LEAST_ROUND_WIDTH = 5;
const LABEL_INSET = 5;
const LEAST_LABEL_WIDTH = 26;

/** @param {Frame} frame */
function isInlined({ flags }) {
  return (flags & (Call.INLINED | Call.REAL)) === Call.INLINED;
}

export class FlamePainter {
  font = "";

  /** @param {Session} session @param {CanvasRenderingContext2D} pen */
  constructor(session, pen) {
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
      pen.fillRect(box.rest.x, y + FLAME_ROW, box.rest.width, BOX_HEIGHT);
    }
  }

  /** @param {Frame} frame */
  fillOf(frame) {
    const { palette, profile } = this.session;
    if (profile.isComparison) return palette.ofChange(frame.cost.change);
    return palette.ofFunction(frame.fn, isInlined(frame));
  }

  /** @param {Frame} frame */
  inkOf({ fn }) {
    const { functions, isComparison } = this.session.profile;
    const isGrey = functions.kind[fn] === Kind.GAP || functions.kind[fn] === Kind.SYSTEM;
    return isComparison || isGrey ? this.theme.text : this.theme.ink;
  }

  /** @param {Box} box @param {number} y @param {boolean} isMuted */
  mark({ frame, x, width }, y, isMuted) {
    const { pen, theme } = this;
    const { functions, isComparison } = this.session.profile;
    if (frame.cost.blocked && !isMuted && !isComparison) {
      const part = (width * frame.cost.blocked) / frame.cost.weight;
      this.inside(() => {
        pen.fillStyle = theme.blocked;
        pen.fillRect(x + width - part, y, part, BOX_HEIGHT);
      });
    }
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
    const { functions } = this.session.profile;
    const name = fn === NONE ? "All" : functions.name[fn];
    const excess = (/** @type {string} */ text) => this.pen.measureText(text).width / room;
    if (name.length < room / 3 && excess(name) <= 1) return name;
    const brief = (fn === NONE ? name : functions.briefName[fn]).slice(0, 1000);
    if (excess(brief) <= 1) return brief;
    const [, last] = splitScope(brief);
    if (excess(last) <= 1) return last;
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
