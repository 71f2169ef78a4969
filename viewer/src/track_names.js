// The names beside the timeline's tracks, which select threads, and the controls above them.

import { button, byId, element, fill, onKeys, withAttributes } from "./dom.js";
import { clamp } from "./format.js";
import { joinNumbers } from "./number_list.js";
import { SCOPE_KEYS, TRACK_KEYS } from "./session.js";
import { TRACKS_IN_SIGHT, choiceOf, sharedBy, trackChoices } from "./tracks.js";

/** @import { Session } from "./session.js" */
/** @import { Track } from "./tracks.js" */

/** @param {Session} session */
function mountTrackControls({ state, profile }) {
  const choices = trackChoices(profile);
  for (const key of /** @type {const} */ (["group", "order"])) {
    const select = /** @type {HTMLSelectElement} */ (byId(`track-${key}`));
    const prefix = key === "group" ? "by " : "";
    fill(
      select,
      choices[key].map((value) => new Option(prefix + value, value)),
    );
    select.addEventListener("change", () => state.set({ [key]: select.value }));
    state.watch([key], () => (select.value = choiceOf(choices[key], state.values[key])));
  }
  const input = /** @type {HTMLInputElement} */ (byId("track-filter"));
  input.addEventListener("input", () => state.adjust({ tracks: input.value }));
  input.addEventListener("blur", () => state.settle());
  onKeys(input, { Escape: () => state.set({ tracks: "" }) });
  state.watch(["tracks"], () => (input.value = state.values.tracks));
  byId("timeline").classList.add("crowded");
}

/** @param {Session} session @param {Track} track @param {MouseEvent} event */
function chooseTrack(session, { lanes, isWhole }, { ctrlKey, metaKey, shiftKey }) {
  const [chosen, own] = [session.chosenLanes(), new Set(lanes)];
  const others = chosen.filter((lane) => !own.has(lane));
  const kept = ctrlKey || metaKey || shiftKey ? others : [];
  const isUndone = chosen.length - others.length === own.size && kept.length === others.length;
  session.state.set({ threads: isWhole ? "" : joinNumbers(isUndone ? kept : [...kept, ...lanes]) });
}

/** @param {Session} session @param {Track} track */
function trackButton(session, track) {
  const lanes = track.lanes.map((lane) => session.profile.details.timeline.lanes[lane]);
  const [tid, pid] = [sharedBy(lanes, "tid"), sharedBy(lanes, "pid")];
  const made = button(
    "lane",
    (event) => chooseTrack(session, track, event),
    element("span", "clip", track.name),
    element("span", "faint", String(tid ?? pid ?? "")),
    element("span", "number faint"),
  );
  const title = [track.name, tid && `thread ${tid}`, pid && `process ${pid}`].filter(Boolean);
  return withAttributes(made, { title: title.join(" · "), tabindex: "-1" });
}

/** The list is one stop for Tab, and arrows move inside it. @param {HTMLElement} list */
function listenToArrows(list) {
  const step = (/** @type {number} */ by) => {
    const buttons = [...list.querySelectorAll("button")];
    const at = buttons.findIndex((each) => each === document.activeElement);
    const next = buttons[clamp(at + by, 0, buttons.length - 1)];
    for (const each of buttons) each.tabIndex = each === next ? 0 : -1;
    next.focus();
  };
  onKeys(list, {
    ArrowDown: () => step(1),
    ArrowUp: () => step(-1),
    Home: () => step(-Infinity),
    End: () => step(Infinity),
  });
}

/** @param {Session} session */
export function mountTrackNames(session) {
  const { state, profile } = session;
  const list = byId("lane-names");
  if (profile.details.timeline.lanes.length > TRACKS_IN_SIGHT) mountTrackControls(session);
  listenToArrows(list);
  state.watch(TRACK_KEYS, () => {
    fill(
      list,
      session.tracks().map((track) => trackButton(session, track)),
    );
    list.firstElementChild?.setAttribute("tabindex", "0");
  });
  state.watch([...TRACK_KEYS, ...SCOPE_KEYS], () => {
    const [chosen, { byLane }] = [new Set(session.chosenLanes()), session.selection()];
    session.tracks().forEach(({ lanes }, at) => {
      const row = list.children[at];
      withAttributes(row, { "aria-pressed": lanes.every((lane) => chosen.has(lane)) });
      row.children[2].textContent = session.amount(
        lanes.reduce((sum, lane) => sum + byLane[lane], 0),
      );
    });
  });
}
