// What `sonde summary` says: the answer in one line, which opens to the parts and the findings.

import { byId, element, fill, isLowWindow } from "./dom.js";
import { formatAmount, formatShare } from "./format.js";
import { wholeRunTag } from "./widgets.js";

/** @import { Session } from "./session.js" */

const LEAST_PART = 0.01;

/** @param {Summary} summary */
function summaryParts({ parts, part_titles: titles }) {
  const whole = Object.values(parts).reduce((sum, seconds) => sum + seconds, 0);
  const shown = Object.entries(parts).filter(([, seconds]) => seconds >= whole * LEAST_PART);
  return element(
    "span",
    "faint",
    shown.map(([key, seconds]) => `${formatShare(seconds / whole, 0)} ${titles[key]}`).join(" · "),
  );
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
export function mountSummary({ profile }) {
  const { summary } = profile.details;
  if (!summary) return;
  const card = /** @type {HTMLDetailsElement} */ (byId("summary"));
  const rows = summary.findings.map(findingRow);
  fill(card, [
    element(
      "summary",
      "",
      element("strong", "", summary.verdict),
      summaryParts(summary),
      wholeRunTag(),
    ),
    element("div", "scroll", rows.length === 0 && "Nothing takes enough time to mend.", ...rows),
  ]);
  // Its first line has the largest finding, so in a low window it can make room for the warnings.
  card.open = rows.length > 0 && (byId("warnings").hidden || !isLowWindow());
  card.hidden = false;
}
