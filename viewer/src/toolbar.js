// The bar above the main view: its tabs, the filters in force, and the switches.

import { button, byId, element, fill } from "./dom.js";
import { SCOPE_KEYS } from "./session.js";
import { nameLanes } from "./tracks.js";
import { mountChoices } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @import { Values } from "./state.js" */

/** @param {Session} session */
function mountViews(session) {
  const { state, profile } = session;
  /** @type {[string, string][]} */
  const views = [
    ["", "Flame graph"],
    ["inverted", "Inverted"],
  ];
  if (profile.details.ranks) views.push(["ranks", "Ranks"]);
  if (profile.details.wait_sites) views.push(["waits", "Waits"]);
  views.push(["quality", "Quality"]);
  mountChoices(session, "views", "view", views, (view) =>
    view === state.values.view ? {} : { view, zoom: "" },
  );
  state.watch(["view"], () => {
    const { view } = state.values;
    const isRanks = view === "ranks" && Boolean(profile.details.ranks);
    byId("ranks-view").hidden = !isRanks;
    const isWaits = view === "waits" && Boolean(profile.details.wait_sites);
    byId("waits-view").hidden = !isWaits;
    byId("quality-view").hidden = view !== "quality";
    byId("flame-view").hidden = isRanks || isWaits || view === "quality";
  });
}

/** @param {Session} session */
function filterChips(session) {
  const { state, profile } = session;
  const { time, window: shown, ranks } = state.values;
  const { ticks } = profile.details.timeline;
  const [{ from, to }, chosen] = [session.scope(), session.chosenLanes()];
  /** @param {string} text @param {Partial<Values>} changes */
  const chip = (text, changes, classes = "chip") =>
    button(classes, () => state.set(changes), element("span", "clip", text));
  const moment = (/** @type {number} */ at) => `${profile.timeAt(at) / 1e9} s`;
  const hasRange = to - from < ticks;
  // The selection may lack the frame that was zoomed to, and then its nearest caller is shown.
  const focus = session.focus();
  return [
    hasRange && shown !== time && chip("Zoom timeline to range", { window: time }, "chip action"),
    shown !== "" && chip("Timeline zoomed", { window: "" }),
    hasRange && chip(`${moment(from)} to ${moment(to)}`, { time: "", window: "" }),
    chosen.length > 0 && chip(nameLanes(profile, chosen), { threads: "" }),
    ranks !== "" && chip("Some ranks", { ranks: "" }),
    focus.depth > 0 && chip(`Zoomed to ${profile.names.listed[focus.fn]}`, { zoom: "" }),
  ];
}

/** @param {Session} session */
export function mountToolbar(session) {
  const { state, profile } = session;
  mountViews(session);
  if (profile.isComparison)
    mountChoices(session, "switches", "side", [
      ["", "Widths after"],
      ["before", "Widths before"],
    ]);
  else if (profile.hasBlocked)
    mountChoices(session, "switches", "show", [
      ["", "Wall time"],
      ["running", "Running"],
      ["blocked", "Waiting"],
    ]);
  state.watch([...SCOPE_KEYS, "window", "view", "side", "zoom", "ranks"], () =>
    fill(byId("filters"), filterChips(session)),
  );
}
