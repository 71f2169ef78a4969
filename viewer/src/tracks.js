// The rows of the timeline. A lane of the profile is a thread; a track is one or more lanes, as the
// reader has grouped, filtered and sorted them.

import { counted, formatCount } from "./format.js";
import { matchNames } from "./search.js";
import { groupBy } from "./sums.js";

/** @import { Profile } from "./profile.js" */
/** @import { Values } from "./state.js" */

/** @typedef {{ name: string, lanes: number[], isWhole?: boolean }} Track */

export const TRACKS_IN_SIGHT = 6;
const MOST_UNGROUPED = 32;

/** @type {Record<string, (lane: Lane) => unknown>} */
const TRACK_GROUPINGS = {
  thread: (lane) => lane,
  process: (lane) => lane.process,
  name: (lane) => lane.name,
  rank: (lane) => lane.rank,
};

/** @param {Lane[]} all @param {Lane} lane */
function laneName(all, lane) {
  const { threads, name, rank, tid, exec } = lane;
  if (threads > 1) return counted(threads, "other thread");
  const isSplit = exec && all.some((other) => other.tid === tid && other.exec && other !== lane);
  return `${rank === undefined ? "" : `rank ${rank} · `}${name}${isSplit ? `, ${exec} exec` : ""}`;
}

/** What all these lanes have in common, if they do. @template {keyof Lane} K @param {Lane[]} lanes @param {K} key */
export function sharedBy(lanes, key) {
  return lanes.every((lane) => lane[key] === lanes[0][key]) ? lanes[0]?.[key] : undefined;
}

/** A name for a track or a selection. @param {Profile} profile @param {number[]} numbers */
export function nameLanes({ details, hasSharedLane }, numbers) {
  const all = details.timeline.lanes;
  const lanes = numbers.map((number) => all[number]);
  if (lanes.length === 1) return laneName(all, lanes[0]);
  const count = lanes.reduce((sum, lane) => sum + lane.threads, 0);
  const [rank, name] = [sharedBy(lanes, "rank"), sharedBy(lanes, "name")];
  if (rank !== undefined) {
    const isAll = !hasSharedLane && all.filter((lane) => lane.rank === rank).length === count;
    return `rank ${rank}${isAll ? "" : ` · ${counted(count, "thread")}`}`;
  }
  if (name !== undefined) return `${name} × ${formatCount(count)}`;
  const isProcess = sharedBy(lanes, "process") !== undefined;
  return `${isProcess ? `${lanes[0].name} · ` : ""}${counted(count, "thread")}`;
}

/** The ways to group and to sort that suit a profile. The first of each is the default. @param {Profile} profile */
export function trackChoices({ details }) {
  const lanes = details.timeline.lanes.filter((lane) => lane.threads === 1);
  const hasRanks = lanes.some((lane) => lane.rank !== undefined);
  const groups = Object.keys(TRACK_GROUPINGS).filter((group) => hasRanks || group !== "rank");
  const most = hasRanks ? TRACKS_IN_SIGHT : MOST_UNGROUPED;
  if (lanes.length > most && sharedBy(lanes, "process") === undefined)
    groups.unshift(hasRanks ? "rank" : "name");
  const orders = ["in order", "busiest"];
  if (lanes.length > TRACKS_IN_SIGHT && !hasRanks) orders.reverse();
  return { group: [...new Set(groups)], order: orders };
}

/** @param {string[]} choices @param {string} value */
export function choiceOf(choices, value) {
  return choices.includes(value) ? value : choices[0];
}

/**
 * The order is by the whole run, so that tracks stay in place while a range is dragged.
 *
 * @param {Profile} profile @param {Values} values @returns {Track[]}
 */
export function makeTracks(profile, { group, order, tracks: filter }) {
  const { lanes } = profile.details.timeline;
  const choices = trackChoices(profile);
  const texts = lanes.map((lane) => `${laneName(lanes, lane)} ${lane.tid ?? ""} ${lane.pid ?? ""}`);
  const kept = matchNames(filter.trim(), [texts, lanes.map(({ name }) => name ?? "")]);
  const keyOf = TRACK_GROUPINGS[choiceOf(choices.group, group)];
  const groups = groupBy(
    [...lanes.keys()].filter((lane) => kept[lane]),
    (lane) => keyOf(lanes[lane]) ?? lanes[lane],
  );
  const tracks = [...groups.values()].map((members) => ({
    name: nameLanes(profile, members),
    lanes: members,
    running: members.reduce((sum, lane) => sum + profile.laneRunning[lane], 0),
  }));
  if (choiceOf(choices.order, order) === "busiest") tracks.sort((a, b) => b.running - a.running);
  const whole = { name: "All threads", lanes: [...lanes.keys()], isWhole: true };
  return lanes.length > TRACKS_IN_SIGHT ? [whole, ...tracks] : tracks;
}
