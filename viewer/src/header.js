// The top of the page: what was recorded, the selection's main figures, and the theme.

import { changeLabel } from "./changes.js";
import { byId, element, fill } from "./dom.js";
import { NONE } from "./forest.js";
import { formatAmount, formatCount, formatDate, formatShare } from "./format.js";
import { SCOPE_KEYS } from "./session.js";

/** @import { Session } from "./session.js" */

/** @param {string} title @param {import("./dom.js").Child} value */
function headerFigure(title, value, tone = "") {
  return element("div", "", element("dt", "", title), element("dd", tone, value));
}

/** The mean, or "" if it is unknown for some run. @param {Run[]} runs */
function meanElapsed(runs) {
  const sum = runs.reduce((all, run) => all + (run.quality.elapsed_seconds ?? NaN), 0);
  return sum ? formatAmount((sum * 1e9) / runs.length, "seconds") : "";
}

/** @param {Session} session */
function comparisonFigures(session) {
  const { details, baseRuns, ownRuns } = session.profile;
  const { whole } = session.selection();
  const differs = details.comparison?.differs_in;
  const elapsed = [baseRuns, ownRuns].map(meanElapsed);
  return [
    headerFigure("Before", session.amount(whole.before)),
    headerFigure("After", session.amount(whole.weight)),
    differs
      ? headerFigure(`The ${differs} differ`, "see diff --scaling", "faint")
      : headerFigure("Change", changeLabel(session, { fn: NONE, kind: "total", cost: whole })),
    elapsed.every(Boolean) && headerFigure("Elapsed", elapsed.join(" → ")),
  ];
}

/** @param {Session} session */
function profileFigures(session) {
  const { details, hasBlocked } = session.profile;
  const [[{ began }], quality] = [details.runs, session.qualityOf(details.runs[0])];
  const { whole } = session.selection();
  const complete = quality.complete_stacks;
  const event = details.event.replace(/^resident-(peak|end)$/, "$& (first touch, not allocation)");
  const measure = /^(cpu|task)-clock$/.test(event) ? "CPU time" : event || "Total";
  return [
    headerFigure(hasBlocked ? "Running" : measure, session.amount(whole.weight - whole.blocked)),
    hasBlocked && headerFigure("Waiting", session.amount(whole.blocked), "waiting"),
    quality.idle_threads > 0 &&
      headerFigure("Idle threads left out", formatCount(quality.idle_threads)),
    headerFigure("Samples", quality.samples_known ? formatCount(whole.samples) : "unknown"),
    complete !== null &&
      headerFigure("Complete stacks", formatShare(complete), complete < 0.95 ? "warning" : ""),
    began !== undefined && headerFigure("Began", formatDate(began)),
  ];
}

/** It must come before the panes, which read the colours. @param {Session} session */
export function mountTheme({ state, palette }) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  state.watch(["theme"], () => {
    const { theme } = state.values;
    palette.setTheme(theme === "dark" || (theme !== "light" && system.matches));
    document.documentElement.dataset.theme = palette.isDark ? "dark" : "light";
  });
  system.addEventListener("change", () => state.values.theme || state.notify(["theme"]));
  byId("theme").addEventListener("click", () =>
    state.set({ theme: palette.isDark ? "light" : "dark" }),
  );
}

/** @param {Session} session */
export function mountHeader(session) {
  const { baseRuns, ownRuns, isComparison } = session.profile;
  const titles = (/** @type {Run[]} */ runs) => runs.map((run) => run.title).join(", ");
  const heading = isComparison
    ? `${titles(baseRuns)} → ${titles(ownRuns)}`
    : ownRuns[0].command || ownRuns[0].title;
  byId("app").classList.toggle("comparison", isComparison);
  document.title = `${heading.slice(0, 80)} · Sonde`;
  byId("command").textContent = byId("command").title = heading;
  session.state.watch(SCOPE_KEYS, () => {
    fill(byId("figures"), isComparison ? comparisonFigures(session) : profileFigures(session));
    byId("app").classList.toggle("has-selection", session.hasSelection);
  });
}
