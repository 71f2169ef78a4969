// The lines with the most self cost, in any function or in those that the search matches.

import { button, byId, element, fill } from "./dom.js";
import { baseName } from "./names.js";
import { SCOPE_KEYS } from "./session.js";
import { lineText } from "./source_listing.js";
import { sumHotLines } from "./sums.js";
import { tinted } from "./syntax.js";
import { functionLabel, meter } from "./widgets.js";

/** @import { Session } from "./session.js" */

const MOST_HOT_LINES = 100;

/** @param {Session} session @param {{ fn: number, site: number, weight: number }} line */
function hotLineRow(session, { fn, site, weight }) {
  const { sites, details } = session.profile;
  const [file, number] = [sites.file[site], sites.line[site]];
  const source = details.sources?.find((each) => each.file === file);
  // The text of a file that has changed is shown only under its warning.
  const text = source?.warning ? "" : lineText(source, number)?.trim();
  const choose = () => {
    session.state.set({ function: String(fn), line: String(site), pane: "" });
    byId("source").focus();
  };
  return button(
    "row",
    choose,
    meter(session, weight),
    element("span", "place", element("span", "clip", baseName(details.files[file])), `:${number}`),
    functionLabel(session, fn),
    element("span", "text clip", tinted(text ?? "")),
  );
}

/** @param {Session} session */
export function mountHotLines(session) {
  const pane = byId("hot-lines");
  session.state.watch([...SCOPE_KEYS, "pane", "search", "theme"], () => {
    pane.hidden = session.state.values.pane !== "lines";
    if (pane.hidden) return;
    const matches = session.matches()?.functions;
    const rows = sumHotLines(session.selection())
      .filter(({ fn }) => matches?.[fn] !== 0)
      .slice(0, MOST_HOT_LINES)
      .map((line) => hotLineRow(session, line));
    fill(pane, rows.length ? rows : [element("p", "empty", "No samples with a line here.")]);
    pane.scrollTop = 0;
  });
}
