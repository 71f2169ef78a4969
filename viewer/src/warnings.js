// All that `report`, `diff` and `summary` would warn of, above every view.

import { byId, element, fill, withAttributes } from "./dom.js";
import { counted, formatAmount, formatCount, formatShare } from "./format.js";

/** @import { Profile } from "./profile.js" */

/**
 * @typedef {object} Warning
 * @property {string} label
 * @property {string} text
 * @property {string} [advice]
 * @property {boolean} [isGrave] The figures may mislead as a whole.
 */

const FEW_SAMPLES = 10;

/** "signal 11 (SIGSEGV)". @param {Killed} killed */
export function signalName({ signal, name }) {
  return `signal ${signal}${name ? ` (SIG${name})` : ""}`;
}

/** @param {Note} note @returns {Warning} */
export function noteWarning({ share, text, advice }) {
  const label = share === null ? "Note" : share ? formatShare(share) : "Callers";
  return { label, text, advice: advice === text ? "" : advice };
}

/** @param {Run} run @returns {(Warning | false)[]} */
function endWarnings({ flaws, killed: [first], exit_status: status }) {
  return [
    flaws !== null && { label: "Not a whole run", text: flaws, isGrave: true },
    first !== undefined &&
      !flaws?.includes("signal") && { label: "Ended", text: `by ${signalName(first)}` },
    Boolean(status) && { label: "Ended", text: `with exit status ${status}` },
  ];
}

/** @param {Run} run @param {Details} details @returns {Warning | false} */
function scarceWarning({ quality }, { period }) {
  const { samples, sampled_seconds: sampled, elapsed_seconds: elapsed } = quality;
  if (quality.kept_by_filters < 1)
    return {
      label: "Filtered",
      text: `to ${formatShare(quality.kept_by_filters)} of the profile; shares are of that part`,
    };
  const isScarce = quality.samples_known && samples < FEW_SAMPLES && !quality.blocked_seconds;
  const took = elapsed ? ` in ${formatAmount(elapsed * 1e9, "seconds")}` : "";
  return (
    isScarce &&
    (sampled ?? 0) * 1e9 <= FEW_SAMPLES * period && {
      label: counted(samples, "sample") + took,
      text: "the run was too short, or only waited; record a longer one, raise -F, or add --wall",
      isGrave: true,
    }
  );
}

/** @param {Run} run @param {Details} details */
function runWarnings(run, details) {
  const { lost_samples: lost, throttled_samples: throttled, notes } = run.quality;
  const warnings = [
    ...endWarnings(run),
    scarceWarning(run, details),
    lost > 0 && { label: formatCount(lost), text: "samples were lost" },
    throttled > 0 && { label: formatCount(throttled), text: "samples were throttled" },
    ...notes
      .slice(0, run.notes_that_matter)
      .filter(({ text }) => !run.flaws?.includes(text))
      .map(noteWarning),
  ];
  return warnings.filter((warning) => warning !== false);
}

/** What all runs have in common is said once, as of the last. @param {Details} details @param {Comparison} comparison */
function comparisonWarnings(details, { differs_in: differs, has_verdict: hasVerdict }) {
  const byRun = details.runs.map((run) => runWarnings(run, details));
  const isCommon = (/** @type {Warning} */ { text, isGrave }) =>
    !isGrave && byRun.every((warnings) => warnings.some((other) => other.text === text));
  const own = details.runs.flatMap(({ is_base: isBase, title }, at) =>
    byRun[at]
      .filter((warning) => !isCommon(warning))
      .map((each) => ({
        ...each,
        text: `${each.text} (${isBase ? "before" : "after"}: ${title})`,
      })),
  );
  const general = [
    differs !== null && {
      label: `The ${differs} differ`,
      text: "sums over them can grow while the run gets faster; use sonde diff --scaling",
      isGrave: true,
    },
    !hasVerdict && {
      label: "No verdict",
      text: "the number of samples is not known, and so neither is the noise",
      isGrave: true,
    },
    hasVerdict &&
      details.runs.length === 2 && {
        label: "Note",
        text: "one run a side cannot show how much runs vary",
        advice: "on a busy machine, give several: --base A1 --base A2 B1 B2",
      },
  ];
  return [
    ...own,
    ...byRun[byRun.length - 1].filter(isCommon),
    ...general.filter((warning) => warning !== false),
  ];
}

/** @param {Details} details @returns {Warning[]} */
function pageWarnings(details) {
  if (details.comparison) return comparisonWarnings(details, details.comparison);
  const [run] = details.runs;
  const hints = details.summary?.notes.filter((text) => text !== run.flaws) ?? [];
  return [...runWarnings(run, details), ...hints.map((text) => ({ label: "Note", text }))];
}

/** @param {Warning} warning */
function warningItem({ label, text, advice, isGrave }) {
  return element(
    "li",
    isGrave ? "grave" : "",
    element("strong", "", label),
    ` ${text}`,
    advice ? element("span", "advice faint", `; ${advice}`) : null,
  );
}

/** @param {Profile} profile */
export function mountWarnings({ details }) {
  const warnings = pageWarnings(details).sort((a, b) => Number(!a.isGrave) - Number(!b.isGrave));
  const [card, toggle] = [byId("warnings"), byId("show-advice")];
  fill(byId("warning-list"), warnings.map(warningItem));
  card.hidden = !warnings.length;
  toggle.hidden = !warnings.some(({ advice }) => advice);
  toggle.addEventListener("click", () =>
    withAttributes(toggle, { "aria-expanded": card.classList.toggle("open") }),
  );
}
