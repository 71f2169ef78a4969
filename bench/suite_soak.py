"""Many runs of a hostile program, and many deaths of the recorder. Any harm is counted."""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

from harness import Command, output_of, print_table
from recording import TEST_PROGRAMS, compiled, sonde_record, without_perf_event

RUNS, KILLS = 1000, 2000
PATIENCE_SECONDS = 20


def output_under(command: Command, scratch: Path, kill_after: float | None = None) -> str | None:
    """What the program printed, or None if it hung or was left stopped."""
    with subprocess.Popen(command, cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True, start_new_session=True) as process:
        assert process.stdout
        if kill_after is not None:
            process.stdout.readline()
            time.sleep(kill_after)
            process.kill()
        try:
            return process.communicate(timeout=PATIENCE_SECONDS)[0]
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            return None


def run(scratch: Path) -> None:
    sources = TEST_PROGRAMS / "record"
    churn: Command = [compiled(sources / "churn.cc", scratch),
                      compiled(sources / "plugin.c", scratch, "-shared", "-fPIC")]
    fast = ("-F", "4000")
    recorders = {
        "auto": sonde_record(*fast),
        "stop": sonde_record("--sampler", "stop", *fast),
        "stop, --wall": sonde_record("--sampler", "stop", "--wall", *fast),
        "no perf_event": without_perf_event(scratch, sonde_record(*fast)),
    }
    expected = output_of([*churn, "20"])
    announced: Command = ["sh", "-c", 'echo; sleep 0.002; exec "$@"', "-", *churn, "20"]
    moments = random.Random(1)
    runs, kills = RUNS // len(recorders), KILLS // len(recorders)
    rows = []
    for name, recorder in recorders.items():
        whole = [output_under([*recorder, *churn, "20"], scratch) for _ in range(runs)]
        killed = [output_under([*recorder, *announced], scratch, moments.uniform(0, 0.04))
                  for _ in range(kills)]
        rows.append([name, f"{whole.count(expected)} of {runs}",
                     f"{killed.count(expected)} of {kills}", str((whole + killed).count(None))])
    print_table("Soak", ["Sampler", "Same output", "The same, recorder killed", "Hung"], rows)
