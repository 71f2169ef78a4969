"""The soak: psrun on a simulation that spends 2 s loading 80 libraries, 20 times a threshold."""

import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from harness import BENCH, BUILD, output_of, print_table

SOAK_RUNS = int(os.environ.get("SOAK_RUNS", "20"))
LOAD_SECONDS = 2
CASES = [("task-clock", 50_000), ("task-clock", 200_000), ("ITIMER_PROF", 50_000),
         ("ITIMER_PROF", 200_000), ("task-clock", 1)]


def start_up_in_profile(scratch: Path) -> tuple[float, float]:
    """One run's seconds in the libraries' constructors, and its period. It must finish."""
    done = subprocess.run([BUILD / "bin" / "psrun", "-X", "-c", "config", "-o", "run",
                           "./simulation"], cwd=scratch, capture_output=True, text=True, timeout=60)
    if done.returncode or done.stdout != "finished\n":
        raise RuntimeError(f"the simulation did not finish: {done.stderr}")
    [report] = scratch.glob("run.*.xml")
    mapped = ElementTree.fromstring(output_of([BUILD / "bin" / "psprocess", "-x", report]))
    for path in scratch.glob("run.*"):
        path.unlink()
    is_timer = mapped.find(".//hwpcevent[@class='itimer']") is not None
    period = int(mapped.findtext(".//period", "0")) * (1e-6 if is_timer else 1e-9)
    lines = mapped.findall(".//function[@name='prepare_library']/line")
    return sum(int(line.text or 0) for line in lines) * period, period


def run(scratch: Path) -> None:
    output_of(["sh", BENCH.parent / "tests/e2e/programs/ps_simulation.sh"], cwd=scratch)
    rows = []
    for event, threshold in CASES:
        (scratch / "config").write_text(
            f'<ps_hwpc_profile class="PAPI"><ps_hwpc_event name="{event}" '
            f'threshold="{threshold}"/></ps_hwpc_profile>')
        seconds, periods = zip(*(start_up_in_profile(scratch) for _ in range(SOAK_RUNS)))
        if min(seconds) < LOAD_SECONDS / 2:
            raise RuntimeError(f"{event} at {threshold} saw only {min(seconds)} s of start-up")
        rows.append([event, f"{threshold:,}", f"{min(periods) * 1e6:,.0f}", str(len(seconds)),
                     f"{min(seconds):.2f} to {max(seconds):.2f}"])
    print_table(f"psrun on {LOAD_SECONDS} s of loading 80 libraries",
                ["Event", "Threshold", "Least period, µs", "Runs finished", "Start-up seen, s"],
                rows)
