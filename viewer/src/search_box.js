// The field for the search, and the steps from each place that it finds to the next.

import { byId, onKeys } from "./dom.js";
import { counted, formatCount, formatShare } from "./format.js";
import { SCOPE_KEYS } from "./session.js";

/** @import { Session } from "./session.js" */

/** @param {Session} session */
function mountPlaces(session) {
  const { state } = session;
  const position = () =>
    state.values.view ? -1 : session.places().findIndex(({ id }) => id === state.values.zoom);
  const step = (/** @type {number} */ by) => {
    const [places, at] = [session.places(), position()];
    const place = places.at((at < 0 ? Math.min(by, 0) : at + by) % places.length);
    if (place) state.set({ view: "", zoom: place.id, function: String(place.fn) });
  };
  byId("next-place").addEventListener("click", () => step(1));
  byId("previous-place").addEventListener("click", () => step(-1));
  state.watch([...SCOPE_KEYS, "search", "side", "view", "zoom"], () => {
    const [{ length }, at] = [session.places(), position()];
    const isElsewhere = session.matches()?.functions.includes(1);
    byId("places").hidden = !session.matches();
    byId("next-place").hidden = byId("previous-place").hidden = !length;
    byId("place").textContent = length
      ? `${at < 0 ? "" : `${formatCount(at + 1)} of `}${counted(length, "place")}`
      : `No match${isElsewhere ? " in the selection" : ""}`;
  });
}

/** @param {Session} session */
export function mountSearch(session) {
  const { state } = session;
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  input.addEventListener("input", () => state.adjust({ search: input.value }));
  input.addEventListener("blur", () => state.settle());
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
  state.watch([...SCOPE_KEYS, "search", "side"], () => {
    const { measure } = session;
    const matched = session.matched();
    if (input.value !== state.values.search) input.value = state.values.search;
    byId("matched").textContent = matched
      ? formatShare(matched.whole[measure] / session.selection().whole[measure])
      : "";
  });
  mountPlaces(session);
}
