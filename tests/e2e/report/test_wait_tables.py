"""The tables of waits and of I/O, from profiles with known contents."""

import re

import pytest

from synthetic import BLOCKED, MS, SYSTEM, WAITS, Synthetic, chunk_spans

FILE, LOCK, FUTEX = 2, 6, 11
ESTIMATED, LOWER_BOUND = 1, 2
LOCKING = "main;post:9;pthread_mutex_lock@libc.so.6"


def server():
    profile = Synthetic().add("main;work", 500).add("run;work", 500, tid=101, name="writer")
    profile.wait("main;save:5;write@libc.so.6", "write", 300 * MS, FILE, "/d/log", state=SYSTEM)
    profile.wait("main;save:6;fsync@libc.so.6", "fsync", 200 * MS, FILE, "/d/log", count=4,
                 longest=80 * MS)
    profile.wait(LOCKING, "futex", 90 * MS, LOCK, "ledger", holder=101, count=3, longest=50 * MS)
    return profile.wait(LOCKING, "futex", 10 * MS, LOCK, "ledger", holder=102, count=2)


def figures(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def test_a_wait_has_its_line_object_holder_count_and_longest(sonde):
    path = server().write(sonde.dir / "p.sonde")
    sites = sonde.report(path)["wait_sites"]
    assert figures(sites, "name", "line", "syscall", "object", "count", "count_is", "longest") == [
        ("save", 5, "write", "/d/log", None, None, None),
        ("save", 6, "fsync", "/d/log", 4, "exact", 0.08),
        ("post", 9, "futex", "ledger", 5, "exact", 0.05)]
    assert sites[2]["holder"] == {"tid": 101, "name": "writer", "blocked": 0.09, "others": 1}
    assert re.search(r"100 ms +5 +50 ms +futex +lock ledger +writer 101 \+1 +post +program.c:9",
                     sonde.run("report", path).stdout)


def test_io_is_summed_by_file_running_and_blocked_alike(sonde):
    path = server().write(sonde.dir / "p.sonde")
    assert figures(sonde.report(path)["io"], "object", "running", "blocked", "syscall") == [
        ("/d/log", 0.3, 0.2, "write")]
    assert figures(sonde.report(path, "--state", "blocked")["io"], "running") == [(0,)]
    assert "wait_sites" not in sonde.report(path, "--thread", "writer")


def test_counts_say_how_far_they_hold(sonde):
    profile = Synthetic().wait("main;a", "read", 30 * MS, flags=ESTIMATED, count=1200)
    profile.wait("main;b", "read", 20 * MS, flags=LOWER_BOUND, count=7)
    profile.wait("main;c", "read", 5 * MS).add("main;c", 1, 5 * MS, state=BLOCKED, syscall="read")
    path = profile.write(sonde.dir / "p.sonde")
    assert figures(sonde.report(path)["wait_sites"], "blocked", "count_is") == [
        (0.03, "estimate"), (0.02, "lower_bound"), (0.01, "lower_bound")]
    assert re.search(r"~1,200 .*\n.* >=7 ", sonde.run("report", path).stdout)


def test_a_part_of_the_run_names_an_object_only_where_there_was_one(sonde):
    profile = Synthetic().wait("main;one", "read", 100 * MS, FILE, "/only")
    profile.wait("main;two", "read", 60 * MS, FILE, "/a")
    profile.wait("main;two", "read", 40 * MS, FILE, "/b")
    sites = sonde.report(profile.write(sonde.dir / "p.sonde"), "--time", "0.05-0.12")["wait_sites"]
    assert figures(sites, "name", "kind", "object", "blocked", "count") == [
        ("one", "file", "/only", 0.05, None), ("two", "unidentified", None, 0.02, None)]


def test_a_line_does_not_hide_among_its_many_locks(sonde):
    profile = Synthetic().add("main;work", 1000)
    for lock in range(1, 501):
        profile.wait(LOCKING, "futex", MS, LOCK, address=64 * lock)
    path = profile.write(sonde.dir / "p.sonde")
    assert re.search(r"500 ms +500 .* lock \(many\) +post", sonde.run("report", path).stdout)
    assert sonde.run("report", path, "--threshold", "0").stdout.count("lock 0x") == 500


def test_the_stack_tells_a_condition_from_a_lock(sonde):
    profile = Synthetic().wait("main;pthread_cond_wait@libc.so.6", "futex", 3 * MS, FUTEX)
    profile.wait("main;pthread_barrier_wait@libc.so.6", "futex", 2 * MS, LOCK)
    profile.wait("main;second_pass", "futex", MS, FUTEX)
    sites = sonde.report(profile.write(sonde.dir / "p.sonde"))["wait_sites"]
    assert [site["kind"] for site in sites] == ["condition", "barrier", "futex"]


def test_a_thread_that_is_locked_out_is_not_idle(sonde):
    profile = Synthetic().add("main;work", 1000)
    profile.wait(LOCKING, "futex", 900 * MS, LOCK, "ledger", holder=100, tid=101)
    profile.wait("run;rest", "futex", 900 * MS, FUTEX, tid=102)
    report = sonde.report(profile.write(sonde.dir / "p.sonde"))
    assert figures(report["wait_sites"], "object") == [("ledger",)]
    assert report["quality"]["idle_threads"] == 1


@pytest.mark.parametrize("taker", ["pthread_rwlock_wrlock", "lock_contended"])
def test_a_lock_without_a_holder_is_known_by_the_stack_and_its_thread_is_not_idle(sonde, taker):
    profile = Synthetic().add("main;work", 1000)
    profile.wait(f"run;{taker}", "futex", 900 * MS, FUTEX, tid=101)
    profile.wait("run;rest", "futex", 900 * MS, LOCK, tid=102)
    report = sonde.report(profile.write(sonde.dir / "p.sonde"))
    assert [site["kind"] in ("lock", "rwlock") for site in report["wait_sites"]] == [True]
    assert report["quality"]["idle_threads"] == 1


def test_objects_survive_a_merge(sonde):
    Synthetic().add("other;work", 9).wait("other;load", "read", MS, FILE, "/e").write(
        sonde.dir / "a.sonde")
    server().write(sonde.dir / "b.sonde")
    sonde.run("merge", "-o", "all.sonde", "a.sonde", "b.sonde")
    merged = sonde.report("all.sonde")
    assert merged["wait_sites"] == sonde.report("a.sonde", "b.sonde")["wait_sites"]
    assert figures(merged["io"], "object", "name") == [("/d/log", "save"), ("/e", "load")]
    assert merged["wait_sites"][2]["holder"]["name"] == "writer"


def test_without_the_table_waits_keep_their_time_and_the_report_says_what_to_record(sonde):
    data = bytearray(server().bytes())
    start = next(start for kind, start, _ in chunk_spans(data) if kind == WAITS)
    data[start + 30] ^= 1
    (sonde.dir / "p.sonde").write_bytes(data)
    assert figures(sonde.report("p.sonde")["wait_sites"], "name", "kind", "blocked") == [
        ("save", "unknown", 0.2), ("post", "unknown", 0.1)]
    assert "sonde record --wall" in sonde.run("report", "p.sonde").stdout


def test_hostile_rows_add_no_time_and_paths_stay_text(sonde):
    profile = Synthetic().wait("main;save", "fsync", 9 * MS, FILE, "/a\033[2Jb")
    profile.wait("main;odd", "read", MS, kind=4000)
    thread, stack = profile.samples[-1][:2]
    for row in ((thread, stack, 0, BLOCKED), (thread, stack, 0, 999), (77, 9999, 5, BLOCKED)):
        profile.row(WAITS, *row, 0, 9999, FILE, 9999, 9999, 1, 1, 0, 2**64 - 1, 1, 1)
    path = profile.write(sonde.dir / "p.sonde")
    assert [site["blocked"] for site in sonde.report(path)["wait_sites"]] == [0.009, 0.001]
    assert r"/a\x1b[2Jb" in sonde.run("report", path).stdout
