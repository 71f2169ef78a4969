// Small parts that several panes use.

import { byId, element, fill, withAttributes } from "./dom.js";
import { formatShare } from "./format.js";
import { baseName, listedName, splitScope } from "./names.js";

/** @import { Child } from "./dom.js" */
/** @import { Session } from "./session.js" */

/** @param {string} colour */
export function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

/** A legend for Palette.ofChange. @param {Session} session @param {string} less @param {string} more */
export function changeRamp({ palette }, less, more) {
  const ramp = element("span", "ramp");
  const stops = [-1, -0.3, 0, 0.3, 1].map((change) => palette.ofChange(change));
  ramp.style.background = `linear-gradient(90deg, ${stops.join()})`;
  return element("span", "", less, ramp, more);
}

/** @param {Session} session @param {number} fn @param {string[]} marks */
export function functionLabel({ profile, palette }, fn, marks = []) {
  const name = profile.functions.name[fn];
  const [scope, own] = splitScope(listedName(profile.functions, fn));
  const label = element(
    "span",
    "name",
    swatch(palette.ofFunction(fn)),
    element(
      "span",
      "scoped",
      scope && element("span", "clip faint", scope),
      element("span", "clip", own),
    ),
    ...marks.map((mark) => element("span", "tag", mark)),
  );
  return withAttributes(label, { title: name });
}

/** "libm.so.6 · e_exp.c:70". @param {Session} session @param {number} fn */
export function functionPlace({ profile }, fn) {
  const file = baseName(profile.details.files[profile.functions.file[fn]]);
  const line = profile.functions.line[fn];
  return [profile.moduleOf(fn), file && line ? `${file}:${line}` : file]
    .filter(Boolean)
    .join(" · ");
}

/** An amount and its share of the selection, over a bar. @param {Session} session @param {number} weight */
export function meter(session, weight) {
  const share = weight / session.selection().whole.weight || 0;
  const made = element(
    "span",
    "meter number",
    element("span", "faint", weight ? session.amount(weight) : "–"),
    weight > 0 && element("span", "share", formatShare(share)),
  );
  made.style.setProperty("--share", `${share * 100}%`);
  return made;
}

/** @param {([Child, Child] | false)[]} pairs */
export function factList(pairs) {
  const list = element("dl", "facts");
  for (const pair of pairs)
    if (pair) list.append(element("dt", "", pair[0]), element("dd", "", pair[1]));
  return list;
}

/** The class for a change. @param {number} change */
export function changeTone(change) {
  return change > 0 ? "worse" : change < 0 ? "better" : "faint";
}

/**
 * Shows a tooltip by the pointer, wherever `describe` has one.
 *
 * @param {HTMLElement} target @param {(event: MouseEvent) => Child[] | null} describe
 */
export function attachTooltip(target, describe) {
  const tooltip = byId("tooltip");
  target.addEventListener("mousemove", (event) => {
    const children = event.buttons ? null : describe(event);
    tooltip.hidden = !children;
    if (!children) return;
    fill(tooltip, children);
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const below = event.clientY + 18;
    const top = below + height < innerHeight ? below : event.clientY - height - 10;
    tooltip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - width - 12), 0)}px`;
    tooltip.style.top = `${Math.max(top, 0)}px`;
  });
  for (const type of ["mouseleave", "pointerdown", "wheel", "keydown"])
    target.addEventListener(type, () => (tooltip.hidden = true), { passive: true });
}
