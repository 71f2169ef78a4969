"""The page of `sonde view` for a million samples: its size, and its speed in headless Chromium."""

import importlib
import statistics
import sys
from pathlib import Path
from typing import Any

from harness import BENCH, BUILD, RUNS, SONDE, measure, output_of, print_table

sys.path.append(str(BENCH.parent / "tests" / "e2e"))

SAMPLES = 1_000_000

# A step is a row of the flame graph to click, or a new address. It starts as a frame begins, so
# that waiting for the display does not count. It has two times: until that frame is painted, and
# until two more are, in which the other panes follow.
TIME_STEPS = """
const [steps, done] = arguments;
const canvas = document.getElementById("flame"), { x, y } = canvas.getBoundingClientRect();
function take(step) {
  if (typeof step === "number")
    return canvas.dispatchEvent(
      new MouseEvent("click", { clientX: x + 2, clientY: y + step * 19 + 9 }));
  history.replaceState(null, "", step);
  dispatchEvent(new Event("hashchange"));
}
const frame = () => new Promise(requestAnimationFrame);
const task = () => new Promise((resume) => setTimeout(resume));
(async () => {
  const times = [];
  for (const step of steps) {
    await frame();
    const [begin, address] = [performance.now(), location.hash];
    take(step);
    await task();
    const graph = performance.now() - begin;
    await frame().then(task).then(frame).then(task);
    if (location.hash !== address) times.push([graph, performance.now() - begin]);
  }
  done(times);
})();
"""
ZOOMS = [3, 0, 6, 0, 8, 2, 0, 1, 4, 0]
RANGES = ["#time=10-100", "#time=50-60"]
SEARCHES = ["#search=1", "#search=12", "#search=123"]


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} / {max(times):.0f} ms"


def look_at(browser: Any, driver: Any, path: Path) -> list[str]:
    usable, zooms, inverted, ranges, searches = [], [], [], [], []
    for _ in range(RUNS):
        page = browser.Page(driver, path)
        usable.append(page.wait(lambda: page.script(
            "return performance.getEntriesByName('usable')[0]?.startTime")))
        zooms += driver.execute_async_script(TIME_STEPS, ZOOMS)
        page.press("2")
        inverted += driver.execute_async_script(TIME_STEPS, ZOOMS)
        ranges += driver.execute_async_script(TIME_STEPS, RANGES)
        searches += driver.execute_async_script(TIME_STEPS, SEARCHES)
    columns = [(zooms, 0), (inverted, 0), (zooms + inverted, 1), (ranges, 0), (searches, 0)]
    return [f"{statistics.median(usable):.0f} ms",
            *(summary([step[which] for step in steps]) for steps, which in columns)]


def run(scratch: Path) -> None:
    browser = importlib.import_module("browser")
    driver, rows = browser.start_chromium(), []
    try:
        for stacks in 20_000, 200_000:
            profile, page = scratch / f"{stacks}.sonde", scratch / f"{stacks}.html"
            output_of([BUILD / "bench" / "generate_profile", profile, str(SAMPLES), str(stacks)])
            cost = measure([SONDE, "view", "-o", page, profile])
            rows.append([f"{stacks:,}", f"{cost.seconds:.2f} s, {cost.peak_mb:.0f} MB",
                         f"{page.stat().st_size / 1e6:.2f} MB", *look_at(browser, driver, page)])
    finally:
        driver.quit()
    print_table(f"The page for {SAMPLES:,} samples (steps: median / slowest)",
                ["Distinct stacks", "Writing it", "Size", "Usable after", "Zoom", "Zoom, inverted",
                 "Zoom, other panes", "New time range", "Search"],
                [*rows, ["Target", "", "5 MB", "1000 ms", "50 ms", "50 ms", "", "", ""]])
