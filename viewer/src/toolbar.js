// The bar above the main view: its tabs, the filters in force, and the switches.

import { button, byId, element, fill, withAttributes } from "./dom.js";
import { counted } from "./format.js";
import { laneName } from "./lanes.js";

/** @import { Session } from "./session.js" */
/** @import { Key, Values } from "./state.js" */

/**
 * Buttons of which one is pressed: the first, unless the state names another.
 *
 * @param {Session} session @param {string} id @param {Key} key
 * @param {[value: string, title: string][]} choices
 * @param {(value: string) => Partial<Values>} changesFor
 */
function mountChoices({ state }, id, key, choices, changesFor = (value) => ({ [key]: value })) {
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
  const { time, window: shown, zoom, ranks } = state.values;
  const { ticks, lanes } = profile.details.timeline;
  const [{ from, to }, chosen] = [session.scope(), session.chosenLanes];
  /** @param {string} text @param {Partial<Values>} changes */
  const chip = (text, changes, classes = "chip") =>
    button(classes, () => state.set(changes), element("span", "clip", text));
  const moment = (/** @type {number} */ at) => `${profile.timeAt(at) / 1e9} s`;
  const hasRange = to - from < ticks;
  const threads =
    chosen.length === 1 ? laneName(lanes[chosen[0]]) : counted(chosen.length, "thread");
  return [
    hasRange && shown !== time && chip("Zoom timeline to range", { window: time }, "chip action"),
    shown !== "" && chip("Timeline zoomed", { window: "" }),
    hasRange && chip(`${moment(from)} to ${moment(to)}`, { time: "", window: "" }),
    chosen.length > 0 && chip(threads, { threads: "" }),
    ranks !== "" && chip("Some ranks", { ranks: "" }),
    zoom !== "" && chip("Zoomed", { zoom: "" }),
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
  state.watch(["time", "window", "threads", "zoom", "ranks"], () =>
    fill(byId("filters"), filterChips(session)),
  );
}
