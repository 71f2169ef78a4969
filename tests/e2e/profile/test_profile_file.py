"""Finding, joining and reading profiles, sound or not."""

import json
import os
import random
import shutil
import struct
from pathlib import Path

import pytest

import synthetic
from synthetic import HEADER, MS, Synthetic, chunk, chunk_spans, rows_chunk

STORED = Path(__file__).parents[1] / "profiles"


def small(name="solve", count=10, **keywords):
    return Synthetic(**keywords).add(f"main;{name}", count)


def save(sonde, data):
    (sonde.dir / "p.sonde").write_bytes(data)
    return "p.sonde"


def test_a_recording_of_version_1_opens_without_its_binaries(sonde):
    name = save(sonde, (STORED / "version-1.sonde").read_bytes())
    for options in [], ["--time", "0-"]:
        report = sonde.report("--by", "line", *options, name)
        assert [(row["name"], row["file"], row["line"], row["self_samples"])
                for row in report["rows"][:2]] == [
            ("work", "/example/two_loops.c", 14, 222), ("helper", "/example/two_loops.c", 9, 75)]
        assert report["quality"]["finished"] and report["quality"]["cpu_seconds"] == 0.301716
    assert sonde.stacks(name).through("main", "outer", "work", "helper").total == 75225675


def test_so_does_a_rotated_one_with_waits_sizes_and_loops(sonde):
    shutil.copytree(STORED / "version-1-rotated", sonde.dir / "r.sonde")
    report = sonde.report("--state", "running,blocked")
    assert [(site["kind"], site["line"], site["count"]) for site in report["wait_sites"]] == [
        ("thread", 101, 1), ("timer", 102, 1)]
    assert report["quality"]["samples"] == 407
    loop, = sonde.report("--by", "loop")["rows"]
    assert (loop["name"], loop["line"], loop["self"]) == ("works", 93, 0.312938808)
    summary = json.loads(sonde.run("summary", "-f", "json").stdout)
    assert (summary["elapsed_seconds"], summary["peak_rss_bytes"]) == (0.981089329, 1482752)


def test_so_do_first_touches_tail_calls_openmp_and_python(sonde):
    for name in "memory-openmp", "python":
        shutil.copy(STORED / f"version-1-{name}.sonde", sonde.dir / name)
    touched = sonde.stacks("--event", "resident-peak", "memory-openmp")
    assert touched.through("main", "prepare", "fill").total == 66461696
    assert sonde.stacks("memory-openmp").through("main", "smooth").total == 60180540
    line = sonde.report("--by", "line", "python")["rows"][0]
    assert (line["name"], line["file"], line["line"]) == ("count", "/example/work.py", 4)
    assert sonde.stacks("python").through("<module>", "count").total == 46666662


def test_so_does_one_from_aarch64_with_its_vector_length(sonde):
    name = save(sonde, (STORED / "version-1-aarch64.sonde").read_bytes())
    assert sonde.stacks(name).through("main", "scale").total == 585 * MS
    loop = sonde.report("--by", "loop", name)["rows"][0]
    assert (loop["file"], loop["line"], loop["vector_bits"]) == ("/example/scale.c", 5, 256)


def test_the_newest_profile_is_the_default(sonde):
    assert "sonde record" in sonde.run("report", status=1).stderr
    for age, name in enumerate(["middle", "alpha", "zeta"]):
        os.utime(small(name).write(sonde.dir / f"{name}.sonde"), (0, 1000 - age))
    assert set(sonde.rows()) == {"main", "middle"}


def test_files_and_folders_are_joined(sonde):
    (sonde.dir / "job").mkdir()
    paths = [small("solve", 10, rank=0).write(sonde.dir / "job" / "0.sonde"),
             small("wait", 1, rank=1).add("main;solve", 5).write(sonde.dir / "job" / "1.sonde"),
             small("solve", 2, rank=2, timeline=False).write(sonde.dir / "job" / "2.sonde")]
    expected = {("main", "solve"): 17 * MS, ("main", "wait"): MS}
    assert sonde.stacks("job") == sonde.stacks(*reversed(paths)) == expected
    assert [row["self_samples"] for row in sonde.report("--by", "rank", "job")["rows"]] == [
        10, 6, 2]
    assert "2.sonde has no timeline" in sonde.run("report", "--time", "0-1", "job").stderr


def test_a_bad_file_in_a_folder_is_named_and_the_rest_reported(sonde):
    small().write(sonde.dir / "good.sonde")
    (sonde.dir / "bad.sonde").touch()
    done = sonde.run("report", ".")
    assert "bad.sonde: the file is empty" in done.stderr and "solve" in done.stdout


@pytest.mark.parametrize("data, cause", [
    (b"", "the file is empty"),
    (b"\x7fELF" + bytes(100), "not a"),
    (HEADER[:9], "cut short inside its header"),
    (HEADER[:8] + struct.pack("<I", 2), "version 2"),
    (HEADER + chunk(999, b"new", required=True), "offset 12 is of kind 999"),
])
def test_an_unreadable_file_gets_one_message_with_the_cause(sonde, data, cause):
    done = sonde.run("report", save(sonde, data), status=1)
    assert done.stdout == "" and len(done.stderr.splitlines()) == 1
    assert "p.sonde" in done.stderr and cause in done.stderr


def test_a_missing_file_is_named(sonde):
    assert "gone.sonde: No such file" in sonde.run("report", "gone.sonde", status=1).stderr


def test_a_newer_writers_optional_chunks_and_columns_are_skipped(sonde):
    extra = rows_chunk(synthetic.SAMPLES, [(0, 2, 0, 0, 0, MS, 0, 0, 77, 88)])
    report = sonde.report(save(sonde, small().bytes() + chunk(999, b"new", required=False) + extra))
    assert (report["rows"][0]["self_samples"], report["quality"]["notes"]) == (11, [])


def test_a_killed_recorders_file_says_that_it_is_unfinished(sonde):
    quality = sonde.report(save(sonde, small(finished=False).bytes()))["quality"]
    assert (quality["finished"], quality["notes"][0]["reason"]) == (False, "unfinished")


def test_damage_is_located_and_never_gives_samples_to_another_function(sonde):
    data = small().bytes()
    for kind, start, end in chunk_spans(data):
        for at in start + 1, end - 1:
            name = save(sonde, data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1:])
            done = sonde.run("report", "--graph", name)
            assert f"p.sonde is damaged at offset {start}," in done.stderr
            stacks = sonde.stacks(name)
            assert stacks.total == (0 if kind == synthetic.SAMPLES else 10 * MS)
            assert all(stack[-1] == "solve" or "damaged" in stack[-1] for stack in stacks)


def test_a_second_profile_joined_on_is_not_mistaken_for_the_first(sonde):
    name = save(sonde, small("first").bytes() + small("second").bytes())
    assert sonde.stacks(name) == {("main", "first"): 10 * MS}


def test_sound_chunks_of_nonsense_are_only_data(sonde):
    chance = random.Random(2)
    values = [0, 0, 0, 1, 1, 2, 3, 5, 255, 2**31, 2**32 - 1, 2**64 - 1]
    for _ in range(40):
        data = small().add("main;a*;b*", 2).bytes()
        for _ in range(3):
            rows = [(row, *chance.choices(values, k=17)) for row in range(chance.randrange(8))]
            data += rows_chunk(chance.randrange(2, 18), rows[chance.randrange(len(rows) + 1):])
        name = save(sonde, data)
        view = chance.choice(["--graph", "--bottom-up", "--by=module", "--by=thread", "--hide=a"])
        sonde.run("report", view, "--fold-recursion", name, name)
