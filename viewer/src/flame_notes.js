// What is said about a flame graph: its legend, and each frame's tooltip.

import { callMarks } from "./call_sums.js";
import { changeLabel } from "./changes.js";
import { element } from "./dom.js";
import { narrowChildren } from "./flame_layout.js";
import { Call, Kind, NONE } from "./forest.js";
import { counted, formatShare } from "./format.js";
import { changeRamp, factList, functionMarks, functionPlace, swatch } from "./widgets.js";

/** @import { Box } from "./flame_layout.js" */
/** @import { FlameTree, Frame } from "./flame_tree.js" */
/** @import { Session } from "./session.js" */

const MOST_LEGEND_MODULES = 4;
const MOST_TOOLTIP_NAME = 600;
const MOST_NARROW_NAMES = 5;

/** @param {Session} session @param {Frame} frame */
function frameName({ profile }, { fn }) {
  return fn === NONE ? "All" : profile.functions.name[fn];
}

/** One line, for the status bar and for screen readers. @param {Session} session @param {Frame} frame */
export function frameSummary(session, frame) {
  const { cost } = frame;
  const figures = session.profile.isComparison
    ? `${session.amount(cost.before)} → ${session.amount(cost.weight)}`
    : `${formatShare(cost.weight / session.selection().whole.weight)} · ${session.amount(cost.weight)}`;
  return [figures, frameName(session, frame), ...callMarks(frame.flags)].join(" · ");
}

/** @param {Session} session @param {FlameTree} tree @param {Frame} frame */
function comparisonFacts(session, tree, frame) {
  const { cost } = frame;
  return factList([
    ["Before", `${session.amount(cost.before)} · ${counted(cost.samplesBefore, "sample")}`],
    ["After", `${session.amount(cost.weight)} · ${counted(cost.samples, "sample")}`],
    ["Change", changeLabel(session, tree.compared(frame))],
  ]);
}

/** @param {Session} session @param {FlameTree} tree @param {Frame} frame */
function costFacts(session, tree, frame) {
  const { weight, blocked, samples } = frame.cost;
  const both = (/** @type {number} */ part) =>
    `${formatShare(part / tree.root.cost.weight)} · ${session.amount(part)}`;
  const self = tree.childrenOf(frame).reduce((rest, child) => rest - child.cost.weight, weight);
  return factList([
    [tree.isInverted ? "This path" : "Total", `${both(weight)} · ${counted(samples, "sample")}`],
    !tree.isInverted && ["Self", both(self)],
    blocked > 0 && ["Running", both(weight - blocked)],
    blocked > 0 && ["Waiting", both(blocked)],
  ]);
}

/** @param {Session} session @param {FlameTree} tree @param {Frame} frame */
export function frameTooltip(session, tree, frame) {
  const { functions, isComparison } = session.profile;
  const name = frameName(session, frame);
  const remarks = functionMarks(session, frame.fn).map(({ meaning }) => meaning);
  if (frame.flags & Call.INLINED)
    remarks.push(`${frame.flags & Call.REAL ? "Partly inlined" : "Inlined"} into its caller.`);
  if (frame.flags & Call.INFERRED) remarks.push("This call was inferred, not read from the stack.");
  if (functions.kind[frame.fn] === Kind.GAP) remarks.push("The callers from here on are unknown.");
  return [
    element(
      "strong",
      "",
      name.length > MOST_TOOLTIP_NAME ? `${name.slice(0, MOST_TOOLTIP_NAME)}…` : name,
    ),
    frame.fn !== NONE && element("p", "faint", functionPlace(session, frame.fn)),
    isComparison ? comparisonFacts(session, tree, frame) : costFacts(session, tree, frame),
    element("p", "faint", remarks.join(" ")),
  ];
}

/** For the grey strip below a box. @param {Session} session @param {FlameTree} tree @param {Box} box */
export function restTooltip(session, tree, box) {
  const frames = narrowChildren(tree, box);
  const size = frames.reduce((sum, frame) => sum + tree.sizeOf(frame), 0);
  const what = counted(frames.length, tree.isInverted && box.frame.depth ? "caller" : "function");
  return [
    element("strong", "", `${what}, too narrow to draw`),
    element("p", "", `${formatShare(size / tree.sizeOf(tree.root))} · ${session.amount(size)}`),
    factList(
      frames
        .slice(0, MOST_NARROW_NAMES)
        .map((frame) => [
          session.amount(tree.sizeOf(frame)),
          session.profile.names.distinct(frame.fn),
        ]),
    ),
  ];
}

/** Explains only what is there to see. @param {Session} session @param {Box[][]} rows */
export function flameLegend(session, rows) {
  const { palette, profile } = session;
  const { kind, module } = profile.functions;
  const frames = rows.flat().map((box) => box.frame);
  const flags = frames.reduce((all, frame) => all | frame.flags, 0);
  const shown = new Set(frames.map((frame) => module[frame.fn]));
  /** @param {import("./dom.js").Child[]} parts */
  const item = (...parts) => element("span", "", ...parts);
  const colours = profile.isComparison
    ? [item("grey: within noise"), changeRamp(session, "less", "more")]
    : palette.modules
        .filter((each) => shown.has(each))
        .slice(0, MOST_LEGEND_MODULES)
        .map((each) => item(swatch(palette.ofModule(each)), profile.details.modules[each]));
  return [
    session.places().length > 0 && item(swatch(palette.named("marked")), "leads to a match"),
    ...colours,
    !profile.isComparison &&
      frames[0].cost.blocked > 0 &&
      item(swatch(palette.named("blocked-frame")), "waiting"),
    (flags & Call.INLINED) > 0 && item(element("i", "", "inlined")),
    (flags & Call.INFERRED) > 0 && item(element("span", "swatch inferred"), "inferred caller"),
    frames.some((frame) => kind[frame.fn] === Kind.GAP) &&
      item(element("span", "swatch cut"), "cut stack"),
  ];
}
