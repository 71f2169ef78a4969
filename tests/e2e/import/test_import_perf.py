"""perf.data, from the real perf and from other kernels and CPUs."""

import os
import re
import shutil
import struct

import pytest
from foreign_files import PerfData
from harness import public_data, require
from perf_tool import FRAME_POINTERS, perf_record, perf_report, self_costs, whole

DWARF = "--call-graph", "dwarf"


@pytest.fixture(scope="module")
def chain(module_sonde):
    """main > fn2 > fn1, without frame pointers."""
    return module_sonde.compile("two_calls.c")


@pytest.fixture(scope="module")
def recording(module_sonde, chain):
    return perf_record(module_sonde, *DWARF, "--", chain, output="dwarf.data")


def notes(report):
    return {note["reason"] for note in report["quality"]["notes"]}


@pytest.mark.parametrize("options, pipe", [
    ([], False), (["-g"], False), (DWARF, False), ([*DWARF, "-z"], False), (["-B", "-N"], False),
    (["--buildid-mmap", "--sample-cpu", "-d"], False), (DWARF, True), (["-g", "-z"], True),
    (["--no-timestamp"], False), (["-e", "task-clock,page-faults/period=1/", *DWARF], False),
    (["-e", "{cpu-clock,task-clock}:S", "--no-inherit"], False),
    (["-e", "cpu-clock,page-faults"], True),
], ids=str)
def test_samples_and_weights_equal_perf_reports(sonde, chain, options, pipe):
    path = perf_record(sonde, *options, "--", chain, pipe=pipe)
    events = perf_report(sonde, path, pipe=pipe)
    assert events and not sonde.run("report", path).stderr
    for event, theirs in events.items():
        ours = self_costs(sonde, "--event", event.split("/")[0], path)
        assert whole(ours) == whole(theirs)
        if "clock" in event:
            assert [ours.get(name) for name in ("fn1", "fn2")] == [
                theirs.get(name) for name in ("fn1", "fn2")]
            # Without times, a sample can come before the mapping that names it, for perf too.
            assert "fn1" in ours or "--no-timestamp" in options


def test_without_times_an_exit_or_exec_from_another_cpu_takes_no_mapping_away(sonde):
    perf = PerfData(timed=False)
    sample = perf.sample(0x1010)
    path = rewritten(sonde, perf.pipe(perf.map("/absent/sim", 0x1000), sample, perf.exit(),
                                      perf.exec("sim"), sample, sample))
    assert self_costs(sonde, "--by", "module", path) == {"sim": (3, 3000)}
    assert "no-times" in notes(sonde.report(path))


def test_stack_copies_are_unwound_with_lines(sonde, recording):
    stacks = sonde.stacks("--focus", "^fn1$", recording)
    assert stacks.share("main", "fn2", "fn1") == 1 and stacks.complete_share() == 1
    hottest = sonde.report("--by", "line", recording)["rows"][0]
    assert (hottest["name"], hottest["line"]) == ("fn1", 6)


def test_an_import_has_a_timeline_and_can_be_kept(sonde, recording):
    late = sonde.stacks("--time", "0.001-", recording)
    assert 0 < late.total <= sonde.stacks(recording).total
    assert "fn1" not in sonde.rows("--time", "0-0.05", recording)
    sonde.run("merge", "-o", "kept.sonde", recording)
    assert sonde.stacks("kept.sonde") == sonde.stacks(recording)


def test_a_pipe_is_read_like_a_file(sonde, recording):
    piped = sonde.command("sh", "-c", f"cat {recording} | sonde export -f folded -").stdout
    assert piped == sonde.run("export", "-f", "folded", recording).stdout


def test_a_frame_pointer_chain_shows_where_it_stepped_over_a_caller(sonde):
    program = sonde.compile("frameless_leaf.c", *FRAME_POINTERS)
    path = perf_record(sonde, "-g", "--", program)
    stacks = sonde.stacks("--no-inlines", path)
    in_leaf = stacks.where(lambda stack: stack[-1] == "leaf")
    assert in_leaf.share("main", "[caller unknown]", "leaf") == 1
    assert stacks.share("main", "middle") > 0.2 and not stacks.through("main", "leaf")
    graph = sonde.run("report", "--graph", "--no-inlines", path).stdout
    assert re.search(r"middle.*inferred|inferred.*middle", graph)


def test_child_processes_and_threads_keep_their_names(sonde, chain):
    shutil.copy(chain, sonde.dir / "other")
    path = perf_record(sonde, "--", "sh", "-c", f"{chain} & ./other; wait")
    ours, (theirs,) = self_costs(sonde, "--by", "process", path), perf_report(
        sonde, path, "comm").values()
    assert (ours["two_calls"], ours["other"]) == (theirs["two_calls"], theirs["other"])


def test_the_kernels_frames_are_named_as_perf_names_them(root_sonde):
    path = perf_record(root_sonde, *DWARF, "--", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M",
                       "count=60")
    (theirs,) = perf_report(root_sonde, path).values()
    hottest = max(theirs, key=theirs.get)
    if hottest.startswith("0x"):
        pytest.skip("the kernel hides its addresses")
    assert self_costs(root_sonde, path)[hottest] == theirs[hottest]
    assert root_sonde.stacks("--focus", hottest, path).complete_share() > 0.9


def test_a_file_that_was_rebuilt_is_found_in_perfs_cache_or_not_at_all(sonde):
    program = sonde.compile("two_calls.c")
    with_id = perf_record(sonde, *DWARF, "--", program)
    without_id = perf_record(sonde, "-B", "-N", "--", program, output="bare.data")
    program.unlink()
    sonde.compile("frameless_leaf.c", output="two_calls")
    assert sonde.stacks(with_id).share("main", "fn2", "fn1") > 0.5
    shutil.rmtree(sonde.dir / "home" / ".debug")
    for path in with_id, without_id:
        report = sonde.report(path)
        assert "file-changed" in notes(report)
        assert report["rows"][0]["name"].startswith("[two_calls+0x")


def test_generated_code_is_named_by_its_perf_map(sonde):
    script = """function hot() { let x = 0; for (let i = 0; i < 3e7; i++) x ^= i; return x }
                for (let i = 0; i < 10; i++) hot();
                require('fs').writeFileSync('pid', `${process.pid}`)"""
    path = perf_record(sonde, "--", require("node"), "--perf-basic-prof", "-e", script)
    try:
        assert any("hot" in name for name in sonde.rows(path))
    finally:
        os.unlink(f"/tmp/perf-{(sonde.dir / 'pid').read_text()}.map")


def test_an_import_looks_at_no_live_process(sonde, recording):
    sonde.command(require("strace"), "-f", "-o", "calls", "-e", "%file,process_vm_readv",
                  sonde.path, "report", recording, env={"ASAN_OPTIONS": "detect_leaks=0"})
    calls = (sonde.dir / "calls").read_text()
    assert "two_calls" in calls and not re.search(r'"/proc/\d|process_vm_readv', calls)


def test_with_few_descriptors_an_import_is_whole_or_says_that_it_is_not(sonde, recording):
    expected = sonde.run("export", "-f", "folded", recording).stdout
    for limit in range(4, 9):
        done = sonde.command(require("prlimit"), f"--nofile={limit}", sonde.path, "export", "-f",
                             "folded", recording, status=None,
                             env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert done.returncode in (0, 1)
        assert done.stdout == expected or re.search("descriptors|Too many open", done.stderr)


def rewritten(sonde, data):
    (sonde.dir / "changed.data").write_bytes(data)
    return "changed.data"


def test_a_cut_file_gives_what_is_there_and_names_the_offset(sonde, recording):
    data, counts = recording.read_bytes(), []
    start, size = struct.unpack_from("<QQ", data, 40)
    for end in start + size // 3, start + size // 2 + 1, start + size + 20:
        done = sonde.run("report", rewritten(sonde, data[:end]))
        offset = int(re.search(r"changed.data: it is cut short after offset (\d+)", done.stderr)[1])
        assert end - 10000 < offset <= end and "fn2" in done.stdout
        counts.append(sonde.report("changed.data")["quality"]["samples"])
    assert 0 < counts[0] < counts[1] < counts[2] == sonde.report(recording)["quality"]["samples"]
    assert "at offset 90" in sonde.run("report", rewritten(sonde, data[:90]), status=1).stderr


def test_a_file_that_perf_never_finished_is_read_to_its_end(sonde, recording):
    data = bytearray(recording.read_bytes())
    start, size = struct.unpack_from("<QQ", data, 40)
    struct.pack_into("<Q", data, 48, 0)
    path = rewritten(sonde, data[:start + size])
    assert "perf was killed" in sonde.run("report", path).stderr
    assert self_costs(sonde, path)["fn1"] == self_costs(sonde, recording)["fn1"]


def test_what_is_not_supported_is_named(sonde, recording):
    def complaint(path, status):
        return sonde.run("report", path, status=status).stderr

    data = recording.read_bytes()
    assert "big-endian" in complaint(rewritten(sonde, b"2ELIFREP" + data[8:]), 1)
    path = rewritten(sonde, data.replace(b"@\0\0\0x86_64\0\0", b"@\0\0\0aarch64\0"))
    assert "stack copies without all the registers of x86-64 or AArch64" in complaint(path, 0)
    assert self_costs(sonde, path)["fn1"] == self_costs(sonde, recording)["fn1"]
    assert "--threads" in complaint(perf_record(sonde, "--threads", "--", "true"), 1)
    sonde.command("perf", "stat", "record", "-e", "task-clock", "-o", "counts.data", "true")
    assert "perf stat record" in complaint("counts.data", 1)


# As `perf report --stats` counts them; for fibo, which needs a newer perf, its sample records.
PUBLIC = {
    "perf_data_converter/perf.data.callgraph-3.8": {"cycles": 1768},
    "perf_data_converter/perf.data.group_desc-4.14": {"cache-references": 7, "branch-misses": 6},
    "perf_data_converter/perf.data.hybrid_topology": {"cycles": 7},
    "perf_data_converter/perf.data.i686-3.4": {
        "cycles": 147, "instructions": 155, "cache-references": 116, "cache-misses": 89,
        "branches": 95, "branch-misses": 101},
    "perf_data_converter/perf.data.lost_samples-4.4": {
        "cycles": 97, "instructions": 80, "branch-instructions": 14},
    "perf_data_converter/perf.data.piped.header_features_aligned-6.12": {"cycles": 9},
    "perf_data_converter/perf.data.piped.no_attr_ids-4.14": {"cycles": 7},
    "perf_data_converter/perf.data.remmap-3.2": {"cycles": 198},
    "perf_data_converter/perf.data.singleprocess-3.8": {"cycles": 13},
    "linux-perf-data/fibo.compressed2.pipe.data": {"cycles": 547},
    "linux-perf-data/sleep.compressed.data": {"cycles": 8},
    "linux-perf-data/sleep.data": {"cycles": 7},
}


@pytest.mark.parametrize("name", PUBLIC)
def test_files_from_other_kernels_and_cpus_have_perfs_counts(sonde, name):
    path = shutil.copyfile(public_data(name), sonde.dir / "perf.data")
    assert not sonde.run("report", path).stderr
    for event, samples in PUBLIC[name].items():
        assert sonde.report("--event", event, path)["quality"]["samples"] == samples


@pytest.mark.parametrize("name", ["callgraph-3.8", "remmap-3.2", "i686-3.4"])
def test_their_samples_lie_in_the_libraries_that_perf_puts_them_in(sonde, name):
    require("perf")
    path = shutil.copyfile(public_data(f"perf_data_converter/perf.data.{name}"), sonde.dir / "p")
    theirs = perf_report(sonde, path, "dso")["cycles"]
    ours = self_costs(sonde, "--by", "module", path)
    files = [module for module in theirs if not module.startswith("[")]
    assert files and [ours.get(file) for file in files] == [theirs[file] for file in files]
