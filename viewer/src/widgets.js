// Small parts that several panes use.

import { button, byId, element, fill, withAttributes } from "./dom.js";
import { Mark } from "./forest.js";
import { formatShare } from "./format.js";
import { splitScope } from "./names.js";

/** @import { Child } from "./dom.js" */
/** @import { Session } from "./session.js" */
/** @import { Key, Values } from "./state.js" */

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

/** Whose cost a function has besides its own. @param {Session} session @param {number} fn */
export function functionMarks({ profile }, fn) {
  const marks = profile.functions.marks[fn];
  return [
    marks & Mark.HAS_UNNAMED && {
      tag: "+unnamed",
      meaning: "Includes its unnamed callees in the same module; sonde view --native lists them.",
    },
    marks & Mark.FOLDED && {
      tag: "folded",
      meaning: "The linker merged it with functions that have the same code.",
    },
  ].filter((mark) => mark !== 0);
}

/** @param {Session} session @param {number} fn */
export function functionTags(session, fn) {
  return functionMarks(session, fn).map(({ tag, meaning }) =>
    withAttributes(element("span", "tag", tag), { title: meaning }),
  );
}

/** @param {Session} session @param {number} fn @param {string[]} marks */
export function functionLabel(session, fn, marks = []) {
  const { names, functions } = session.profile;
  const [[scope, own], variant] = [splitScope(names.listed[fn]), names.variantOf(fn)];
  const label = element(
    "span",
    "name",
    swatch(session.palette.ofFunction(fn)),
    element(
      "span",
      "scoped",
      scope && element("span", "clip faint", scope),
      element("span", "clip", own),
      variant && element("span", "clip variant", variant),
    ),
    ...functionTags(session, fn),
    ...marks.map((mark) => element("span", "tag", mark)),
  );
  return withAttributes(label, { title: functions.name[fn] });
}

/** "libm.so.6 · e_exp.c:70". @param {Session} session @param {number} fn */
export function functionPlace({ profile }, fn) {
  return [profile.moduleOf(fn), profile.names.declarationOf(fn)].filter(Boolean).join(" · ");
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

/** For a figure that cannot follow the selection. It shows only while there is one. */
export function wholeRunTag() {
  const tag = element("span", "tag whole-run");
  return withAttributes(tag, { title: "This does not follow the selection" });
}

/**
 * Buttons of which one is pressed: the first, unless the state names another.
 *
 * @param {Session} session @param {string} id @param {Key} key
 * @param {[value: string, title: string][]} choices
 * @param {(value: string) => Partial<Values>} changesFor
 */
export function mountChoices(
  { state },
  id,
  key,
  choices,
  changesFor = (value) => ({ [key]: value }),
) {
  const buttons = choices.map(([value, title]) =>
    button("", () => state.set(changesFor(value)), title),
  );
  fill(byId(id), buttons);
  state.watch([key], () => {
    const pressed = Math.max(
      choices.findIndex(([value]) => value === state.values[key]),
      0,
    );
    buttons.forEach((each, i) => withAttributes(each, { "aria-pressed": i === pressed }));
  });
}
