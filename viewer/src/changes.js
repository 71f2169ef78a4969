// Whether a change between two sides is more than noise. Every pane asks here, so that they agree.

import { element, withAttributes } from "./dom.js";
import { NONE } from "./forest.js";
import { formatDifference, formatGrowth } from "./format.js";

/** @import { Session } from "./session.js" */

/**
 * All of a function's self or total cost, or a part of it, as in one frame or one call. The
 * function is NONE for the whole run.
 *
 * @typedef {object} Compared
 * @property {number} fn
 * @property {"self" | "total"} kind
 * @property {{ weight: number, before: number, samples?: number, samplesBefore?: number }} cost
 */

const RARE_DEVIATIONS = 3.3; // which sampling gives once in a thousand times

/** What `sonde diff` says of the function, in the page's unit. @param {Session} session @param {Compared} compared */
function verdictOn(session, { fn, kind, cost }) {
  const { comparison, unit } = session.profile.details;
  const own = comparison?.[kind][fn];
  const { low, high, significant } = own ?? /** @type {Comparison} */ (comparison).whole;
  const all = own ? session.sums()[fn][kind] : session.selection().whole;
  const scale = unit === "seconds" ? 1e9 : 1;
  const apart = Math.abs(all.weight - cost.weight) + Math.abs(all.before - cost.before);
  const isAll = apart <= 1e-9 * (all.weight + all.before);
  return { all, isAll, significant, low: low * scale, high: high * scale };
}

/** Why there is no verdict, if there is none. @param {Session} session @param {Compared} compared */
function verdictWithheld({ profile }, { fn }) {
  const { comparison, runs } = profile.details;
  if (fn === NONE && runs.some((run) => run.flaws)) return "not a whole run";
  return !comparison?.has_verdict || (fn === NONE && comparison.differs_in) ? "no verdict" : "";
}

/**
 * As a part of the larger side, from -1 to 1; but 0 within the noise. A part of a function must pass
 * both its own sampling noise and its share of the function's.
 *
 * @param {Session} session @param {Compared} compared
 */
export function realChange(session, compared) {
  const { weight, before, samples, samplesBefore } = compared.cost;
  const [difference, size] = [weight - before, Math.max(weight, before)];
  if (!difference || verdictWithheld(session, compared)) return 0;
  const { all, isAll, significant, low, high } = verdictOn(session, compared);
  if (isAll) return significant ? difference / size : 0;
  const margin = Math.abs(all.weight - all.before - (difference > 0 ? low : high));
  const variance = weight ** 2 / (samples || 1) + before ** 2 / (samplesBefore || 1);
  const noise = Math.max(
    (margin * size) / Math.max(all.weight, all.before),
    RARE_DEVIATIONS * Math.sqrt(variance),
  );
  return Math.abs(difference) > noise ? difference / size : 0;
}

/** "+40 ms (+12%)" or "+4 ms (noise)". @param {Session} session @param {Compared} compared */
export function changeLabel(session, compared, classes = "") {
  const { cost } = compared;
  if (cost.weight === cost.before) return element("span", `${classes} faint`, "–");
  const amount = (/** @type {number} */ by) => formatDifference(by, session.profile.details.unit);
  const change = realChange(session, compared);
  const withheld = verdictWithheld(session, compared);
  const label = element(
    "span",
    `${classes} ${change > 0 ? "worse" : change < 0 ? "better" : "faint"}`,
    amount(cost.weight - cost.before),
    ` (${change ? formatGrowth(cost) : withheld || "noise"})`,
  );
  const { isAll, low, high } = verdictOn(session, compared);
  if (withheld || !isAll) return label;
  return withAttributes(label, { title: `Between ${amount(low)} and ${amount(high)}` });
}
