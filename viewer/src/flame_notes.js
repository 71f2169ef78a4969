// What is said about a flame graph: its legend, and each frame's tooltip.

import { element } from "./dom.js";
import { Call, Kind, NONE } from "./forest.js";
import { counted, formatDifference, formatGrowth, formatShare } from "./format.js";
import { callMarks } from "./sums.js";
import { changeRamp, changeTone, factList, functionPlace, swatch } from "./widgets.js";

/** @import { Box, FlameTree, Frame } from "./flame_tree.js" */
/** @import { Session } from "./session.js" */

const MOST_LEGEND_MODULES = 4;
const MOST_TOOLTIP_NAME = 600;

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

/** @param {Session} session @param {Frame} frame */
function comparisonFacts(session, { cost }) {
  const difference = formatDifference(cost.weight - cost.before, session.profile.details.unit);
  const verdict = cost.change ? "" : ", within sampling noise";
  return factList([
    ["Before", `${session.amount(cost.before)} · ${counted(cost.samplesBefore, "sample")}`],
    ["After", `${session.amount(cost.weight)} · ${counted(cost.samples, "sample")}`],
    [
      "Change",
      element("span", changeTone(cost.change), `${difference} (${formatGrowth(cost)})${verdict}`),
    ],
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
  const remarks = [];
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
    isComparison ? comparisonFacts(session, frame) : costFacts(session, tree, frame),
    element("p", "faint", remarks.join(" ")),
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
