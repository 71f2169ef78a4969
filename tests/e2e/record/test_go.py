"""Stripped Go programs. SONDE_TEST_GO lists more toolchains to try, as PATH does."""

import json
import os
import random

import go_tables
import pytest
from harness import PROGRAMS, require

TOOLCHAINS = ["go", *filter(None, os.environ.get("SONDE_TEST_GO", "").split(":"))]
LINKS = {
    "plain": ("exe", ""),
    "pie": ("pie", ""),
    "bfd": ("pie", "-linkmode=external"),
    "lld": ("pie", "-linkmode=external -extldflags=-fuse-ld=lld"),
}


def build(sonde, go, output, link="plain", strip="-s -w"):
    mode, flags = LINKS[link]
    sonde.source("goroutines.go")
    sonde.command(require(go), "build", "-o", output, f"-buildmode={mode}",
                  f"-ldflags={strip} {flags}", "goroutines.go",
                  env={"CGO_ENABLED": "1" if flags else "0", "CC": "gcc"})
    return sonde.dir / output


@pytest.mark.parametrize("go", TOOLCHAINS)
def test_stripped_program_has_whole_stacks_and_lines(module_sonde, go):
    stacks = module_sonde.stacks(module_sonde.record(build(module_sonde, go, "spinner")).profile)
    assert stacks.share("runtime.goexit", "runtime.main", "main.main", "main.spin",
                        "main.inlined") == pytest.approx(0.75, abs=0.2)
    assert stacks.share("main.worker", "main.spin", "main.inlined") > 0.08
    assert stacks.through("main.spin").complete_share() > 0.95

    hottest = module_sonde.report("--by", "line")["rows"][0]
    source = (PROGRAMS / "goroutines.go").read_text().splitlines()
    assert hottest["file"].endswith("goroutines.go")
    assert "FIRST LINE OF THE LOOP" in "".join(source[hottest["line"] - 2:hottest["line"]])


def chains(sonde, program, addresses):
    output = sonde.run("symbolize", "-e", program, "--format", "json", status=None,
                       input="".join(f"{address:#x}\n" for address in addresses)).stdout
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("go", TOOLCHAINS)
def test_table_agrees_with_dwarf(module_sonde, go, link):
    sonde = module_sonde
    full = build(sonde, go, "full", link, strip="")
    sonde.command("strip", "-o", "stripped", full)
    functions = [line.split() for line in sonde.command("nm", "-S", full).stdout.splitlines()]
    choose = random.Random(1)
    addresses = [int(fields[0], 16) + choose.randrange(int(fields[1], 16)) for fields in functions
                 if len(fields) == 4 and fields[2] in "Tt" and fields[3].startswith("runtime.")
                 and "etext" not in fields[3] and fields[3] != "runtime.text"]

    def places(answer):
        return [(os.path.basename(frame["file"] or ""), frame["line"])
                for frame in answer["frames"]]

    ours = chains(sonde, "stripped", addresses)
    same = [answer["provider"] == "go" and places(answer) == places(truth)
            for answer, truth in zip(ours, chains(sonde, full, addresses))]
    assert len(same) > 500 and sum(same) > 0.97 * len(same)  # generated wrappers differ
    assert sum(len(answer["frames"]) > 1 for answer in ours) > 50


def test_damaged_table_costs_only_answers(module_sonde):
    program = build(module_sonde, "go", "damaged")
    section = module_sonde.command("readelf", "-SW", program).stdout.split(".gopclntab")[1].split()
    start, size = int(section[2], 16), int(section[3], 16)
    original = program.read_bytes()
    addresses = range(0x401000, 0x450000, 0x80)
    choose = random.Random(1)

    def count_named(places):
        image = bytearray(original)
        for place in places:
            image[start + place] = choose.randrange(256)
        program.write_bytes(image)
        answers = chains(module_sonde, program, addresses)
        assert len(answers) == len(addresses)
        return sum(bool(answer["frames"]) for answer in answers)

    whole = count_named([])
    for _ in range(10):
        assert 0 < count_named(choose.sample(range(72, size), size // 200)) <= whole * 1.05
    for in_header in range(0, 72, 3):
        count_named([in_header])


@pytest.mark.parametrize("go", TOOLCHAINS)
def test_system_stack_is_joined_to_its_goroutine(module_sonde, go):
    program = build(module_sonde, go, "collector")
    stacks = module_sonde.stacks(
        module_sonde.record(program, "collect", options=("--sampler", "stop")).profile)
    switched = stacks.through("runtime.systemstack")
    assert switched.total > 0.2 * stacks.total and switched.complete_share() > 0.7
    assert switched.share("runtime.gcBgMarkWorker", "runtime.systemstack") > 0.3


@pytest.mark.parametrize("version, link", [
    *((version, ["-no-pie"]) for version in go_tables.LAYOUTS), ("1.27", ["-pie", "-fuse-ld=lld"])])
def test_inlined_calls_are_found_in_each_layout(sonde, version, link):
    (sonde.dir / "table.s").write_text(go_tables.source(version, ".gopclntab"))
    sonde.command("gcc", "-nostdlib", "-s", *link, "-Wl,-z,notext", "table.s", "-o", "table")
    entry = int.from_bytes((sonde.dir / "table").read_bytes()[24:32], "little")
    frames = chains(sonde, "table", [entry + 20])[0]["frames"]
    assert [frame["function"] for frame in frames] == ["runtime.goexit", "main.main"]
