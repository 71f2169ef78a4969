"""`sonde stat`, on programs whose counts are known."""

import csv
import json
import os
import signal

import pytest
from counting import near, needs_pmu, rank_variables, stat, totals, values, without_pmu
from harness import require
from recording import build, running, wait_until

USAGE = ["wall-time", "cpu-time", "peak-memory", "minor-page-faults", "voluntary-switches"]
FAULTS = {"family": 1000, "first": 2000, "second": 4000, "child": 8000}


@pytest.fixture(scope="module")
def family(module_sonde):
    return module_sonde.compile("count/family.c", "-pthread")


def perf_count(sonde, event, *command):
    done = sonde.command(require("perf"), "stat", "-x,", "-e", event, "--", *command)
    return float(done.stderr.splitlines()[-1].split(",")[0])


@pytest.mark.parametrize("event", [
    "page-faults:u", pytest.param("instructions:u", marks=needs_pmu)])
@pytest.mark.parametrize("by", ["total", "thread"])
def test_counts_agree_with_perf(anyone, family, event, by):
    ours = totals(stat(anyone, "-e", event, "--by", by, family))[event.removesuffix(":u")]
    assert ours["value"] == pytest.approx(perf_count(anyone, event, family), rel=0.02)
    assert ours["domain"] == "user"


def test_each_thread_and_process_has_its_own_count(sonde, family):
    # On one CPU the kernel hands counters from thread to thread.
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    for before in [], pinned:
        result = stat(sonde, "-e", "task-clock,faults", "--by", "thread", family, before=before)
        by_thread = values(result, "page-faults", "thread")
        assert by_thread == {name: near(count) for name, count in FAULTS.items()}
        assert sum(by_thread.values()) == totals(result)["page-faults"]["value"]
    result = stat(sonde, "-e", "faults", "--by", "process", family)
    assert sorted(values(result, "page-faults", "process", "pid").values()) == [
        near(7000), near(8000)]


def test_counting_on_each_cpu_is_not_taken_for_multiplexing(root_sonde, family):
    if not os.path.exists("/sys/bus/event_source/devices/msr/events/tsc"):
        pytest.skip("the kernel offers no msr/tsc/ event")
    result = stat(root_sonde, "-e", "msr/tsc/", "--by", "thread", "sh", "-c",
                  f"{family} & {family} & wait")
    rows = [row for row in result["rows"] if row["kind"] == "event"]
    assert len(rows) == 10 and all(row["value"] and row["counted_share"] > 0.95 for row in rows)


def test_hundreds_of_short_processes_are_all_listed(sonde):
    result = stat(sonde, "-e", "faults", "--by", "process", "sh", "-c",
                  "for i in $(seq 400); do /bin/true; done")
    counts = values(result, "page-faults", "process", "pid")
    assert len(counts) == 402 and sum(counts.values()) == totals(result)["page-faults"]["value"]


def test_a_process_left_running_is_only_in_the_total(sonde):
    result = stat(sonde, "-e", "faults", "--by", "process", "sh", "-c",
                  "mkfifo gate; cat gate >/dev/null 2>&1 &")
    (sonde.dir / "gate").write_text("")
    assert any("still running" in (row["unavailable"] or "") and row["value"] is None
               for row in result["rows"])
    assert totals(result)["page-faults"]["value"] > 0


def test_domains_divide_the_count(root_sonde):
    result = stat(root_sonde, "-e", "faults:u,faults:k,faults:uk", "dd", "if=/dev/zero",
                  "of=/dev/null", "bs=1M", "count=1")
    count = {row["domain"]: row["value"] for row in result["rows"] if row["kind"] == "event"}
    assert count["kernel"] >= 250 and count["user"] + count["kernel"] == count["all"]


def test_what_happens_in_the_kernel_is_never_shown_as_zero(sonde):
    rows = totals(stat(sonde, "-e", "cs,migrations:u", "sleep", "0.01"))
    assert rows["context-switches"]["value"] >= 1
    assert rows["cpu-migrations"]["value"] is None
    assert "kernel" in rows["cpu-migrations"]["unavailable"]


@without_pmu
def test_unavailable_events_and_their_metrics_say_why(sonde):
    rows = totals(stat(sonde, "-e", "{PAPI_TOT_CYC,task-clock,faults},r00c0", "-M", "IPC", "true"))
    for name in "PAPI_TOT_CYC", "instructions", "r00c0", "ipc":
        assert rows[name]["value"] is None and "no hardware counters" in rows[name]["unavailable"]
    assert rows["task-clock"]["value"] > 0 and rows["page-faults"]["value"] > 0
    text = sonde.run("stat", "true").stderr
    assert ["unavailable", "cycles"] in map(str.split, text.splitlines())
    assert "no hardware counters" in " ".join(text.split())


@needs_pmu
@pytest.mark.parametrize("by", ["total", "thread"])
def test_multiplexed_counts_are_scaled(sonde, by):
    result = stat(sonde, "-e", "{instructions:u}," * 24, "--by", by, "awk",
                  "BEGIN { for (i = 0; i < 3e7; i++); }")
    rows = [row for row in totals(result).values() if row["kind"] == "event"]
    assert all(row["counted_share"] < 1 and row["raw"] < row["value"] for row in rows)
    assert all(row["value"] == pytest.approx(rows[0]["value"], rel=0.3) for row in rows)


def test_usage_is_there_where_perf_event_is_denied(sonde, family):
    result = stat(sonde, "--by", "thread", family, before=[build(sonde, "deny.c"), "perf"])
    rows = totals(result)
    assert all(rows[name]["value"] > 0 for name in [*USAGE, "context-switches", "utilisation"])
    assert rows["minor-page-faults"]["value"] > 15000
    assert rows["task-clock"]["value"] is None and "seccomp" in rows["task-clock"]["unavailable"]
    assert [note["reason"] for note in result["notes"]] == ["no-threads"]


def test_repeats_give_mean_and_spread(sonde):
    result = stat(sonde, "-r", 3, "sh", "-c", "echo >> runs; sleep 0.$(wc -l < runs)")
    wall = totals(result)["wall-time"]
    assert result["repeats"] == 3 == len((sonde.dir / "runs").read_text())
    assert wall["value"] > 0.2 and wall["stddev"] > 0


def test_a_repeat_that_is_killed_is_left_out(sonde):
    result = stat(sonde, "-r", 5, "sh", "-c", "echo >> runs; [ $(wc -l < runs) -lt 3 ] || kill $$",
                  status=-signal.SIGTERM)
    assert result["repeats"] == 2 and result["notes"][0]["reason"] == "repeats-ended"


def test_counts_whose_repeat_crashed_pass_no_gate(sonde):
    sonde.run("stat", "-r", 3, "-o", "c.sonde", "sh", "-c", "[ -e ran ] && kill -KILL $$; : > ran",
              status=-signal.SIGKILL)
    done = sonde.run("diff", "--fail-above", 5, "c.sonde", "c.sonde", status=1)
    assert "a signal ended run 2" in done.stderr


def test_the_command_keeps_its_streams_limits_and_status(sonde):
    script = "cat; ulimit -n; ls /proc/self/fd; exit 3"
    limited = ["prlimit", "--nofile=14:1024"]
    bare = sonde.command(*limited, "sh", "-c", script, input="in\n", status=3)
    done = sonde.command(*limited, sonde.path, "stat", "--by", "thread", "-e",
                         "faults,minor-faults,major-faults,task-clock,cpu-clock",
                         "sh", "-c", script,
                         input="in\n", status=3)
    assert done.stdout == bare.stdout and "TID" in done.stderr
    assert "command not found" in sonde.run("stat", "no-such-program", status=127).stderr
    sonde.run("stat", "/etc/passwd", status=126)


def test_a_signal_reaches_the_command_and_the_counts_still_come(sonde):
    with running(sonde, sonde.path, "stat", "sh", "-c", "echo; exec sleep 60") as process:
        process.stdout.readline()
        process.terminate()
        assert "killed by signal 15" in process.communicate()[1]
        assert process.returncode == -signal.SIGTERM


def test_attaching_counts_old_threads_and_new_children(sonde, family):
    with running(sonde, family, "wait", stdin=-1) as target:
        target.stdout.readline()
        with running(sonde, sonde.path, "stat", "-v", "-p", target.pid, "-e", "faults", "--by",
                     "thread", "-o", "counts.json") as counter:
            assert "attached" in counter.stderr.readline()
            target.stdin.close()
            wait_until(lambda: counter.poll() is not None)
    result = json.loads((sonde.dir / "counts.json").read_text())
    assert sorted(values(result, "page-faults", "thread", "tid").values()) == [
        near(2000), near(4000), near(9000)]
    assert totals(result)["minor-page-faults"]["value"] >= 3000


def test_attaching_for_a_while_leaves_the_process_running(sonde):
    with running(sonde, "sh", "-c", "while :; do :; done") as target:
        rows = totals(stat(sonde, "-p", target.pid, "--duration", 0.3))
        assert target.poll() is None
    assert rows["wall-time"]["value"] >= 0.3
    assert 0 < rows["cpu-time"]["value"] <= rows["wall-time"]["value"] * 1.1


def test_a_saved_result_reports_the_same(sonde, family):
    (sonde.dir / "own").write_text("pages [MB] = faults * 4096 / 1e6\n")
    live = sonde.run("stat", "--by", "thread", "--metrics", "own", "-f", "csv", "-o", "c.sonde",
                     family).stderr
    (sonde.dir / "own").unlink()
    saved = sonde.run("report", "--by", "thread", "-f", "csv").stdout
    assert saved == live
    assert sum(row["name"] == "pages" for row in csv.DictReader(saved.splitlines())) == 5
    assert totals(sonde.report("--thread", "first|second"))["page-faults"]["value"] == near(6000)
    assert list(totals(sonde.report("--event", "page-faults"))) == ["page-faults"]
    assert "sonde record" in sonde.run("report", "--by", "line", status=1).stderr
    assert "stat --by rank" in sonde.run("report", "--by", "rank", status=1).stderr


def test_ranks_save_into_one_folder_and_only_one_prints(sonde, family):
    said = [sonde.run("stat", "-e", "faults", family, env=rank_variables(rank, 3)).stderr
            for rank in range(3)]
    assert "sonde-7/" in said[0] and said[1:] == ["", ""]
    result = sonde.report("--by", "rank", "sonde-7")
    assert values(result, "page-faults", "rank", "rank") == {
        rank: near(15000) for rank in range(3)}
    assert totals(result)["page-faults"]["value"] == near(45000, 750)
    assert totals(result)["wall-time"]["value"] == max(
        values(result, "wall-time", "rank", "rank").values())
    sonde.run("stat", "-o", "job.csv", "true", env=rank_variables(2, 3))
    assert (sonde.dir / "job.2.csv").exists()


def test_around_a_launcher_it_knows_the_ranks(sonde, family):
    result = stat(sonde, "-e", "faults", "--by", "rank", require("mpirun"), "--oversubscribe",
                  "-n", 2, "sh", "-c", f"{family}; sleep 0.5")
    assert values(result, "page-faults", "rank", "rank") == {
        rank: near(15000, 1500) for rank in range(2)}


@pytest.mark.parametrize("words, message", [
    ([], "no command to count"),
    (["-e", "instrucions", "touch", "ran"], "the nearest: 'instructions'"),
    (["-e", "PAPI_TOT_CYCLES", "touch", "ran"], "'PAPI_TOT_CYC'"),
    (["-e", "{cycles,faults", "touch", "ran"], "braces"),
    (["-e", ",", "touch", "ran"], "empty"),
    (["-M", "icp", "touch", "ran"], "'ipc'"),
    (["--metrics", "absent", "touch", "ran"], "absent"),
    (["-o", "/nowhere/file", "touch", "ran"], "cannot write /nowhere/file"),
    (["-p", "1", "touch", "ran"], "not both"),
    (["-p", "4194304"], "no process 4194304"),
    (["-p", "1", "-r", "2"], "only a command"),
])
def test_mistakes_are_found_before_the_command_runs(sonde, words, message):
    assert message in sonde.run("stat", *words, status=125).stderr
    assert not (sonde.dir / "ran").exists()
