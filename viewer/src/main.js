// Opens the page. The build joins all these files into one script, with this one last, so their
// top-level names must differ, and an import may not rename.

import { readBlocks } from "./blocks.js";
import { mountCalls } from "./calls.js";
import { byId } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { mountHeader, mountTheme } from "./header.js";
import { mountHotLines } from "./hot_lines.js";
import { mountKeys } from "./keys.js";
import { Profile } from "./profile.js";
import { mountQuality } from "./quality.js";
import { HeatMap } from "./ranks.js";
import { ResidentTrack } from "./resident.js";
import { mountSearch } from "./search_box.js";
import { Session } from "./session.js";
import { mountSource } from "./source.js";
import { mountSplitters } from "./splitter.js";
import { mountSummary } from "./summary.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { mountToolbar } from "./toolbar.js";
import { mountTooltips } from "./tooltip.js";
import { mountWaits } from "./waits.js";
import { mountWarnings } from "./warnings.js";

async function openPage() {
  const { details, columns } = await readBlocks();
  const session = new Session(new Profile(details, columns));
  byId("notice").hidden = true;
  byId("app").hidden = false;
  byId("timeline").hidden = session.profile.isComparison || !details.timeline.entries;
  mountTheme(session);
  mountHeader(session);
  mountSearch(session);
  mountWarnings(session.profile);
  mountSummary(session);
  mountToolbar(session);
  if (!byId("timeline").hidden) new Timeline(session);
  if (details.resident && details.timeline.tick) new ResidentTrack(session, details.resident);
  new FlameGraph(session);
  if (details.ranks) new HeatMap(session, details.ranks);
  mountQuality(session);
  mountWaits(session);
  new FunctionTable(session);
  mountCalls(session);
  mountSource(session);
  mountHotLines(session);
  mountSplitters();
  mountTooltips();
  mountKeys(session);
  requestAnimationFrame(() => setTimeout(() => performance.mark("usable")));
}

openPage().catch((error) => {
  byId("app").hidden = true;
  byId("notice").hidden = false;
  byId("notice").textContent =
    `This page cannot be shown (${error}). It is damaged, or the browser is from before 2024.`;
  throw error;
});
