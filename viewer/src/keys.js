// The keys that work anywhere, and the help that lists all.

import { byId, element, fill, onKeys } from "./dom.js";
import { factList } from "./widgets.js";

/** @import { Session } from "./session.js" */

const KEY_HELP = {
  Anywhere: [
    ["/", "Search, by text or regular expression"],
    ["n N", "Go to the next or the previous place of a match"],
    ["1–5", "Switch the view"],
    ["g l f", "Go to the graph, the timeline, the functions"],
    ["Esc", "Clear the zoom; then the search, range and threads"],
    ["t", "Light or dark"],
  ],
  "Flame graph": [
    ["← → ↑ ↓", "Move between frames"],
    ["Enter Click", "Zoom in"],
    ["Backspace", "Zoom out by one frame"],
  ],
  Timeline: [
    ["Drag", "Select a range, or move one of its ends"],
    ["← →", "Move the range; with Shift, its end"],
    ["Enter", "Zoom the timeline to the range"],
    ["↑ ↓", "Move between the names"],
    ["Ctrl Click", "On a name: select several threads"],
  ],
  "Edges of panes and columns": [
    ["Drag ← → ↑ ↓", "Resize"],
    ["Double-click", "Restore the sizes"],
  ],
};

/** In the order in which Escape clears them. @type {import("./state.js").Key[]} */
const CLEARED_KEYS = ["zoom", "ranks", "search", "time", "window", "threads", "function"];

function mountHelp() {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const caps = (/** @type {string} */ keys) =>
    element("span", "", ...keys.split(" ").map((key) => element("kbd", "", key)));
  fill(help, [
    element("h2", "", "Keys"),
    ...Object.entries(KEY_HELP).flatMap(([place, keys]) => [
      element("h3", "", place),
      factList(keys.map(([key, effect]) => [caps(key), effect])),
    ]),
  ]);
  help.addEventListener("click", () => help.close());
  onKeys(help, { Escape: () => help.close(), "?": () => help.close() });
  help.addEventListener("keydown", (event) => event.stopPropagation());
  byId("show-help").addEventListener("click", () => help.showModal());
}

/** @param {Session} session */
export function mountKeys(session) {
  const { state } = session;
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  mountHelp();
  const tabs = [...byId("views").querySelectorAll("button")];
  onKeys(document.body, {
    ...Object.fromEntries(tabs.map((tab, i) => [i + 1, () => tab.click()])),
    "/": () => {
      search.focus();
      search.select();
    },
    n: () => byId("next-place").click(),
    N: () => byId("previous-place").click(),
    "?": () => byId("show-help").click(),
    t: () => byId("theme").click(),
    g: () => byId("flame").focus(),
    l: () => byId("tracks").focus(),
    f: () => byId("function-scroll").focus(),
    Escape: () => {
      const key = CLEARED_KEYS.find((each) =>
        each === "zoom" ? session.focus().depth : state.values[each],
      );
      if (key) state.set({ [key]: "" });
    },
  });
}
