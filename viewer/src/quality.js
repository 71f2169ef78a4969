// How far the profile can be trusted: the account that ends every report, for each run.

import { byId, element, fill } from "./dom.js";
import { counted, formatAmount, formatCount, formatDate, formatShare } from "./format.js";
import { SCOPE_KEYS } from "./session.js";
import { noteWarning, signalName } from "./warnings.js";
import { factList, wholeRunTag } from "./widgets.js";

/** @import { Session } from "./session.js" */

/** @param {string} title @param {import("./dom.js").Child[]} children */
function qualitySection(title, ...children) {
  return element("section", "", element("h3", "", title), ...children);
}

/** @param {string} text */
function ofWholeRun(text) {
  return element("span", "", text, wholeRunTag());
}

/** @param {Quality} quality @param {Details["unit"]} unit */
function qualityTiles(quality, unit) {
  /** @param {string} title @param {string} figure @param {import("./dom.js").Child} remark */
  const tile = (title, figure, remark, tone = "") =>
    element(
      "div",
      "tile",
      title,
      element("strong", tone, figure),
      element("span", "faint", remark),
    );
  /** @param {string} title @param {number | null} share @param {string} remark */
  const shareTile = (title, share, remark) =>
    share !== null && tile(title, formatShare(share), remark, share >= 0.95 ? "good" : "warning");
  const { lost_samples: lost, throttled_samples: throttled, inferred_stacks: inferred } = quality;
  const losses = `${lost ? formatCount(lost) : "none"} lost`;
  return element(
    "div",
    "tiles",
    tile(
      "Samples",
      quality.samples_known ? formatCount(quality.samples) : "unknown",
      ofWholeRun(throttled ? `${losses}, ${formatCount(throttled)} throttled` : losses),
      lost ? "warning" : "",
    ),
    (quality.with_stack ?? 1) < 0.99 &&
      shareTile(
        "With a stack",
        quality.with_stack,
        unit === "bytes" ? "of the bytes" : "of the CPU time",
      ),
    shareTile(
      "Complete stacks",
      quality.complete_stacks,
      inferred ? `${formatShare(inferred)} with an inferred caller` : "reach their thread's entry",
    ),
    shareTile("Named", quality.named, "are in a function with a name"),
    shareTile("With a line", quality.with_line, "have a source line"),
  );
}

/** @param {Note} note */
function noteRow(note) {
  const { label, text, advice } = noteWarning(note);
  return element(
    "div",
    "note",
    element("span", "number warning", label),
    element(
      "div",
      "",
      note.isOfRun ? ofWholeRun(text) : text,
      advice ? element("p", "faint", advice) : null,
    ),
  );
}

/** @param {Run} run */
function recordingFacts({
  title,
  command,
  began,
  exit_status: status,
  killed: [killed],
  facts,
  quality,
}) {
  /** @param {string} label @param {number | null} seconds @returns {[string, import("./dom.js").Child] | false} */
  const time = (label, seconds, isOfRun = false) => {
    const text = formatAmount((seconds ?? 0) * 1e9, "seconds");
    return seconds !== null && [label, isOfRun ? ofWholeRun(text) : text];
  };
  return factList([
    ["Profile", title],
    command !== "" && ["Command", command],
    began !== undefined && [
      "Began",
      `${formatDate(began)} (${Intl.DateTimeFormat().resolvedOptions().timeZone})`,
    ],
    time("Elapsed", quality.elapsed_seconds, true),
    time("On a CPU, with a stack", quality.sampled_seconds),
    time("In the kernel, caller unknown", quality.unsampled_system_seconds, true),
    time("Not sampled", quality.not_sampled_seconds),
    time("CPU time, by the kernel", quality.cpu_seconds, true),
    time("Blocked", quality.blocked_seconds),
    time("Waiting for a CPU", quality.runnable_seconds),
    quality.idle_threads > 0 &&
      time(`Left out: ${counted(quality.idle_threads, "idle thread")}`, quality.idle_seconds, true),
    quality.kept_by_filters < 1 && [
      "Kept by filters",
      ofWholeRun(formatShare(quality.kept_by_filters)),
    ],
    killed
      ? [
          "Killed by",
          signalName(killed) + (killed.rank === undefined ? "" : `, first in rank ${killed.rank}`),
        ]
      : status !== null && ["Exit status", String(status)],
    ...facts,
  ]);
}

/** @param {Run} run @param {boolean} isComparison @param {Details["unit"]} unit */
function runAccount(run, isComparison, unit) {
  const notes = run.quality.notes.map(noteRow);
  return [
    isComparison && element("h2", "tiles", `${run.is_base ? "Before" : "After"}: ${run.title}`),
    qualityTiles(run.quality, unit),
    qualitySection(
      "What is unknown, and why",
      element("div", "", notes.length === 0 && element("p", "faint", "Nothing to remark on.")),
      ...notes,
    ),
    qualitySection("Recording", recordingFacts(run)),
  ];
}

/** @param {Session} session */
export function mountQuality(session) {
  const { state, profile } = session;
  const { runs, sources, files, version } = profile.details;
  const paths = (sources ?? [])
    .filter(({ absence }) => !absence)
    .map(({ file }) => element("p", "clip", files[file]));
  state.watch([...SCOPE_KEYS, "view"], () => {
    if (state.values.view !== "quality") return;
    fill(byId("quality-view"), [
      ...runs.flatMap((run) =>
        runAccount(
          { ...run, quality: session.qualityOf(run) },
          profile.isComparison,
          profile.details.unit,
        ),
      ),
      qualitySection(
        "This page",
        element(
          "p",
          "faint",
          `Made by Sonde ${version}, with parts of ${counted(paths.length, "source file")}.`,
        ),
        ...paths,
      ),
    ]);
  });
}
