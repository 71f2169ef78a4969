// What is said about the heat map: its status line, and each cell's tooltip.

import { element } from "./dom.js";
import { counted, formatCount, formatGrowth, formatShare } from "./format.js";
import { signalName } from "./warnings.js";
import { factList } from "./widgets.js";

/** @import { Strip } from "./ranks_strips.js" */
/** @import { Session } from "./session.js" */

const MOST_NAMED_CALLS = 3;

/** "40% in MPI (MPI_Wait 30%, MPI_Send 10%)", or "". @param {Strip[]} strips @param {number} at */
export function mpiShares(strips, at) {
  const mpi = strips.find((strip) => strip.isMpi);
  if (!mpi) return "";
  const ofKind = (/** @type {string} */ kind) =>
    strips.filter(({ subject, weights }) => subject.kind === kind && weights[at]);
  const whole = ofKind("state").reduce((sum, { weights }) => sum + weights[at], 0);
  const calls = ofKind("call")
    .sort((a, b) => b.weights[at] - a.weights[at])
    .slice(0, MOST_NAMED_CALLS)
    .map(({ subject, weights }) => `${subject.title} ${formatShare(weights[at] / whole)}`);
  return `${formatShare(mpi.weights[at] / whole)} in MPI${calls.length ? ` (${calls.join(", ")})` : ""}`;
}

/** @param {Session} session @param {number} shown Ranks. @param {number} columns */
export function heatMapExtent({ profile, state }, shown, columns) {
  const { time, show } = state.values;
  const each = Math.ceil(shown / columns);
  const [{ flaws }] = profile.details.runs;
  const extent = (time || show) && profile.hasRankSlots ? "in the selection" : "over the whole run";
  return (
    `${counted(shown, "rank")}, ${extent}${flaws ? `; ${flaws}` : ""}.` +
    (each > 1 ? ` A column shows the most unusual of ${formatCount(each)}; drag to zoom in.` : "")
  );
}

/** @param {Session} session @param {Strip} strip @param {number} at @param {number} rank @param {string} mpi */
export function rankTooltip(session, { weights, mean }, at, rank, mpi) {
  const growth = weights[at] ? ` (${formatGrowth({ before: mean, weight: weights[at] })})` : "";
  const { runs, timeline } = session.profile.details;
  const killed = runs[0].killed.find((each) => each.rank === rank);
  return [
    element("strong", "", `Rank ${rank}`),
    mpi && element("p", "", mpi),
    killed ? element("p", "worse", `Killed by ${signalName(killed)}`) : null,
    factList([
      ["Here", session.amount(weights[at]) + growth],
      ["Mean", session.amount(mean)],
    ]),
    !timeline.lanes.some((lane) => lane.rank === rank) &&
      element("p", "faint", `For its stacks: sonde view --rank ${rank}`),
  ];
}
