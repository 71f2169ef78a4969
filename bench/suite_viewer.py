"""The page of `sonde view` for a million samples: its size, and its speed in headless Chromium."""

import importlib
import statistics
import sys
from pathlib import Path
from typing import Any

from harness import BENCH, BUILD, RUNS, SONDE, measure, output_of, print_table

sys.path.append(str(BENCH.parent / "tests" / "e2e"))

SAMPLES = 1_000_000

# Each step is timed until the frame that shows it has been painted. It starts just before a frame
# is due, so that waiting for the display does not count.
TIME_STEPS = """
const [steps, done] = arguments;
const frame = () => new Promise(requestAnimationFrame);
const task = () => new Promise((resume) => setTimeout(resume));
(async () => {
  const times = [];
  for (const step of steps) {
    const act = new Function(step);
    await frame();
    const begin = performance.now();
    act();
    await task();
    times.push(performance.now() - begin);
  }
  done(times);
})();
"""
ZOOM = """
const canvas = document.getElementById("flame"), box = canvas.getBoundingClientRect();
canvas.dispatchEvent(new MouseEvent("click", {clientX: box.x + 5, clientY: box.y + %d * 19 + 9}));
"""
ZOOMS = [ZOOM % depth for depth in (3, 0, 6, 0, 8, 2, 0, 1, 4, 0)]
RANGE = """
location.hash = "time=%d-100";
dispatchEvent(new Event("hashchange"));
"""


def look_at(browser: Any, driver: Any, path: Path) -> list[str]:
    usable, zooms, inverted, ranges = [], [], [], []
    for _ in range(RUNS):
        page = browser.Page(driver, path)
        usable.append(page.wait(lambda: page.script(
            "return performance.getEntriesByName('usable')[0]?.startTime")))
        zooms += driver.execute_async_script(TIME_STEPS, ZOOMS)
        page.press("2")
        inverted += driver.execute_async_script(TIME_STEPS, ZOOMS)
        ranges += driver.execute_async_script(TIME_STEPS, [RANGE % start for start in (10, 50)])
    return [f"{statistics.median(usable):.0f} ms",
            *(f"{statistics.median(times):.0f} / {max(times):.0f} ms"
              for times in (zooms, inverted, ranges))]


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
                 "New time range"], [*rows, ["Target", "", "5 MB", "1000 ms", "50 ms", "50 ms", ""]])
