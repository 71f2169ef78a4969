// What `sonde summary` says: the answer in one line, which opens to the parts and the findings.

import { byId, element, fill, isLowWindow } from "./dom.js";
import { formatAmount, formatShare } from "./format.js";
import { SCOPE_KEYS } from "./session.js";
import { wholeRunTag } from "./widgets.js";

/** @import { Session } from "./session.js" */

const LEAST_PART = 0.01;

/**
 * Without --wall, only the whole run has time spent waiting for a CPU: no sample stands for it.
 *
 * @param {Session} session @param {Summary} summary
 */
function summaryParts(session, summary) {
  const parts = summary.part_tallies.map(({ key, title, tally }) => ({
    title,
    time: session.hasSelection ? session.selection().tallies[tally] : summary.parts[key],
  }));
  const whole = parts.reduce((sum, { time }) => sum + time, 0);
  return parts
    .filter(({ time }) => time && time >= whole * LEAST_PART)
    .map(({ title, time }) => `${formatShare(time / whole, 0)} ${title}`)
    .join(" · ");
}

/** @param {Summary["findings"][number]} finding */
function findingRow({ seconds, title, text, advice }) {
  return element(
    "div",
    "note",
    element("span", "number warning", formatAmount(seconds * 1e9, "seconds")),
    element(
      "div",
      "",
      element("strong", "", title),
      `: ${text}. `,
      element("span", "faint", advice),
    ),
  );
}

/** @param {Session} session */
export function mountSummary(session) {
  const { summary } = session.profile.details;
  if (!summary) return;
  const card = /** @type {HTMLDetailsElement} */ (byId("summary"));
  const rows = summary.findings.map(findingRow);
  const parts = element("span", "faint");
  session.state.watch(SCOPE_KEYS, () => (parts.textContent = summaryParts(session, summary)));
  fill(card, [
    element("summary", "", element("strong", "", summary.verdict), wholeRunTag(), parts),
    element("div", "scroll", rows.length === 0 && "Nothing takes enough time to mend.", ...rows),
  ]);
  // Its first line has the largest finding, so in a low window it can make room for the warnings.
  card.open = rows.length > 0 && (byId("warnings").hidden || !isLowWindow());
  card.hidden = false;
}
