// The names beside the timeline's tracks, which select threads.

import { button, byId, element, fill, withAttributes } from "./dom.js";
import { counted } from "./format.js";

/** @import { Session } from "./session.js" */

/** @param {Lane} lane */
export function laneName({ threads, name, rank }) {
  if (threads > 1) return counted(threads, "other thread");
  return rank === undefined ? `${name}` : `rank ${rank} · ${name}`;
}

/** @param {Session} session */
export function mountLaneNames(session) {
  const { entries, details } = session.profile;
  const { lanes } = details.timeline;
  const weights = new Float64Array(lanes.length);
  for (let entry = 0; entry < entries.lane.length; entry++)
    weights[entries.lane[entry]] += entries.weight[entry];

  /** @param {number} index @param {MouseEvent} event */
  const choose = (index, { ctrlKey, metaKey, shiftKey }) => {
    const chosen = session.chosenLanes;
    const others = chosen.filter((lane) => lane !== index);
    const kept = ctrlKey || metaKey || shiftKey ? others : [];
    const isUndone = chosen.includes(index) && kept.length === others.length;
    session.state.set({ threads: (isUndone ? kept : [...kept, index]).join() });
  };
  const buttons = lanes.map((lane, index) => {
    const made = button(
      "lane",
      (event) => choose(index, event),
      element("span", "clip", laneName(lane)),
      element("span", "faint", String(lane.tid ?? "")),
      element("span", "number faint", session.amount(weights[index])),
    );
    const identity = lane.threads > 1 ? "" : `: thread ${lane.tid} of process ${lane.pid}`;
    return withAttributes(made, { title: laneName(lane) + identity });
  });
  fill(byId("lane-names"), buttons);
  session.state.watch(["threads"], () => {
    const chosen = new Set(session.chosenLanes);
    buttons.forEach((each, index) => withAttributes(each, { "aria-pressed": chosen.has(index) }));
  });
}
