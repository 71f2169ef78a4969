// The top of the page: what was recorded, the search, and the theme.

import { byId, element, fill, onKeys } from "./dom.js";
import { formatCount, formatGrowth, formatShare } from "./format.js";
import { SCOPE_KEYS } from "./session.js";
import { changeTone } from "./widgets.js";

/** @import { Session } from "./session.js" */

/** @param {Session} session */
function headerFigures(session) {
  const { details, hasBlocked, ownRuns } = session.profile;
  const { whole } = session.selection();
  const {
    complete_stacks: complete,
    kept_by_filters: kept,
    idle_threads: idle,
  } = ownRuns[0].quality;
  /** @param {string} title @param {string} text */
  const figure = (title, text, tone = "") =>
    element("div", "", element("dt", "", title), element("dd", tone, text));
  if (details.comparison?.differs_in)
    return [
      figure("Before", session.amount(whole.before)),
      figure("After", session.amount(whole.weight)),
      figure(`The ${details.comparison.differs_in} differ`, "see diff --scaling", "faint"),
    ];
  if (details.comparison)
    return [
      figure("Before", session.amount(whole.before)),
      figure("After", session.amount(whole.weight)),
      details.comparison.whole.significant
        ? figure("Change", formatGrowth(whole), changeTone(whole.weight - whole.before))
        : figure("Change", `${formatGrowth(whole)} (noise)`, "faint"),
    ];
  const event = details.event.replace(/^resident-(peak|end)$/, "$& (first touch, not allocation)");
  const measure = /^(cpu|task)-clock$/.test(event) ? "CPU time" : event || "Total";
  return [
    figure(hasBlocked ? "Running" : measure, session.amount(whole.weight - whole.blocked)),
    hasBlocked && figure("Waiting", session.amount(whole.blocked), "waiting"),
    idle > 0 && figure("Idle threads left out", formatCount(idle)),
    figure("Samples", formatCount(whole.samples)),
    kept < 1 && figure("Filtered to", formatShare(kept)),
    complete !== null &&
      figure("Complete stacks", formatShare(complete), complete < 0.95 ? "warning" : ""),
  ];
}

/** @param {Session} session */
function mountSearch(session) {
  const { state } = session;
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  input.addEventListener("input", () => state.adjust({ search: input.value }));
  onKeys(input, {
    Escape: () => {
      state.set({ search: "" });
      input.blur();
    },
    Enter: () => {
      byId("function-scroll").focus();
      /** @type {HTMLElement | null} */ (byId("function-rows").querySelector(".row"))?.click();
    },
  });
  state.watch([...SCOPE_KEYS, "search"], () => {
    const [matches, selection] = [session.matches(), session.selection()];
    if (input.value !== state.values.search) input.value = state.values.search;
    byId("matched").textContent = matches
      ? formatShare(selection.costOf(matches.leaves).weight / selection.whole.weight)
      : "";
  });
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
  document.title = `${heading.slice(0, 80)} · Sonde`;
  byId("command").textContent = byId("command").title = heading;
  session.state.watch(SCOPE_KEYS, () => fill(byId("figures"), headerFigures(session)));
  mountSearch(session);
}
