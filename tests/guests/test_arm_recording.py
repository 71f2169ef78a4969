"""Recordings that are made on AArch64, and read here."""

import json
import re
from pathlib import Path

import pytest

from harness import PROGRAMS, require

OWN = Path(__file__).parent / "programs"
SAMPLERS = ["copy", "preempt", "stop"]
PYTHON = """
import time
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
def work():
    while time.process_time() < 4:
        fib(15), sorted(map(str, range(2000)))
work()
"""


def whole(stacks):
    return stacks.where(lambda stack: not stack[0].startswith("[cut:"))


def assert_always_under(stacks, *calls):
    found = stacks.through(calls[-1])
    assert found and found.complete_share() > 0.95
    assert whole(found).through(*calls) == whole(found)


@pytest.fixture(scope="module", params=["arm-6.1", "arm-6.12-16k"])
def basics(request, new_arm):
    arm = new_arm()
    arm.build(PROGRAMS / "stack_shapes.c", "shapes", "gcc", "-O2", "-g",
              "-mbranch-protection=standard")
    arm.build(OWN / "generated.c", "generated", "gcc", "-O2")
    arm.build(PROGRAMS / "loops.c", "neon", "gcc", "-O3", "-g")
    arm.build(PROGRAMS / "loops.c", "sve", "gcc", "-O3", "-g",
              "-march=armv8.2-a+sve")
    arm.boot(request.param, f"""
        for sampler in {" ".join(SAMPLERS)}; do
            sonde record -F 200 -o $sampler.sonde --sampler $sampler shapes signal
        done
        for shape in clock context; do sonde record -F 200 -o $shape.sonde shapes $shape; done
        sonde record -F 200 -o deep.sonde deep recursion 2000 2
        sonde record -F 200 -o generated.sonde generated
        sonde record -F 200 -o kernel.sonde kernel_time calls 200
        sonde record -F 200 -o wall.sonde --wall wait_objects
        sonde record -F 200 -o memory.sonde --memory resident kept
        for kind in neon sve; do sonde record -F 200 -o $kind.sonde $kind 4000; done
        sonde annotate -d scale sve.sonde > annotated
        sonde info -f json > info""", ["deep", "kernel_time", "wait_objects", "resident"],
             as_root="mkdir -m 1777 /tmp")
    arm.page_bytes = 16384 if request.param.endswith("16k") else 4096
    return arm


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_each_sampler_goes_through_signed_frames_and_a_signal(basics, sampler):
    stacks = basics.stacks(f"{sampler}.sonde")
    assert_always_under(stacks, "__kernel_rt_sigreturn", "on_signal", "spin")
    assert whole(stacks.through("spin")).share("main", "take_signal") == 1


def test_the_vdso_and_a_coroutine_are_complete(basics):
    assert_always_under(basics.stacks("clock.sonde"), "main", "read_clock")
    assert basics.stacks("context.sonde").through("spin").complete_share() == 1


def test_deep_stacks_are_whole_and_true(basics):
    stacks = basics.stacks("deep.sonde").through("bottom")
    assert {stack.count("descend") for stack in whole(stacks)} == {2000}


@pytest.mark.parametrize("piece", ["returns", "jumps"])
def test_generated_code_has_its_callers(basics, piece):
    assert_always_under(basics.stacks("generated.sonde"), "main", "run", piece)


def test_kernel_time_has_its_callers_and_no_breakpoint_kills(basics):
    assert basics.stacks("kernel.sonde").through("[system: read]").share("loads") == 1


def test_waits_have_their_callers_and_objects(basics):
    sites = basics.report("--state", "blocked", "wall.sonde")["wait_sites"]
    assert {(site["name"], site["kind"], site["object"]) for site in sites} >= {
        ("take_lock", "lock", "ledger"), ("await_news", "condition", "news"),
        ("read_one", "pipe", None), ("main", "thread", None)}


def test_memory_is_counted_in_the_machines_pages(basics):
    assert f'"page_bytes": {basics.page_bytes}' in json.dumps(json.loads(basics.read("info")))
    kept = basics.stacks("--event", "resident-peak", "memory.sonde").through("kept").total
    assert kept == pytest.approx(64 << 20, rel=0.2)


@pytest.mark.parametrize("kind, bits", [("neon", 128), ("sve", 256)])
def test_loops_have_the_width_of_their_vectors(basics, kind, bits):
    rows = basics.report("--by", "loop", f"{kind}.sonde")["rows"]
    assert max(row["vector_bits"] for row in rows if row["name"] == "scale") == bits
    assert {row["vector_bits"] for row in rows if row["name"] == "recur"} == {0}


def test_either_build_disassembles_the_code(basics):
    here = basics.run("annotate", "-d", "scale", "--sysroot", "root", "sve.sonde").stdout
    for text in here, basics.read("annotated"):
        assert re.search(r"\bret\b", text) and re.search(r"\.inst +0x[0-9a-f]{8}", text)


@pytest.fixture(scope="module")
def runtimes(new_arm):
    arm = new_arm()
    arm.build(OWN / "containers.cc", "containers", "g++", "-O2")
    arm.build(PROGRAMS / "runtimes/regions.c", "regions", "gcc", "-O2", "-g", "-fopenmp")
    arm.command(require("go"), "build", "-o", "root/bin/goroutines", PROGRAMS / "goroutines.go",
                env={"GOARCH": "arm64", "CGO_ENABLED": "0"}, timeout=600)
    (arm.dir / "root/work.py").write_text(PYTHON)
    arm.boot("arm-6.12-16k", """
        sonde record -F 500 -o python.sonde /usr/bin/python3.11 /work.py
        sonde record -F 500 -o cxx.sonde containers
        sonde record -F 500 -o go.sonde goroutines
        sonde record -F 200 -o collector.sonde --sampler preempt timeout 3 goroutines gc || true
        sonde record -F 200 -o parked.sonde --wall goroutines
        OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive sonde record -F 200 -o openmp.sonde \\
            regions long_regions""", [])
    return arm


@pytest.mark.parametrize("program", ["python", "cxx", "go"])
def test_stacks_are_complete(runtimes, program):
    stacks = runtimes.stacks("--native", f"{program}.sonde")
    print(f"{program}: {stacks.complete_share():.2%} complete")
    # What is left is deeper than the copy, and was not read in time.
    assert stacks.complete_share() > 0.95
    assert stacks.where(lambda stack: stack[0].startswith("[cut:") and
                        "copy" not in stack[0]).total < stacks.total * 0.005


def test_python_has_its_own_frames(runtimes):
    assert runtimes.stacks("python.sonde").through("<module>", "work", "fib", "fib")


def test_go_has_true_callers_and_its_system_stack_is_joined(runtimes):
    spinning = whole(runtimes.stacks("go.sonde").through("main.spin"))
    assert {stack[stack.index("main.spin") - 1] for stack in spinning} == {
        "main.main", "main.worker"}
    marking = runtimes.stacks("collector.sonde").through("runtime.gcDrain")
    assert whole(marking).through("runtime.gcBgMarkWorker", "runtime.systemstack")


def test_openmp_workers_stand_under_their_regions_callers(runtimes):
    work = runtimes.stacks("openmp.sonde").through("burn")
    assert work.share("main", "long_regions") > 0.8


def test_dump_names_a_deadlock_and_what_runs_and_a_recording_rotates(arm):
    arm.boot("arm-6.12-16k", """
        dumped() {
            mkfifo ready; stuck "$@" > ready & read line < ready; rm ready; sleep 2
            sonde dump -f json $! > $1.json; kill $!
        }
        dumped deadlock; dumped pool 2 3
        sonde record -F 200 --rotate 0.2 -o parts stuck work_and_sleep || test $? = 3""", ["stuck"])
    assert [len(cycle) for cycle in json.loads(arm.read("deadlock.json"))["deadlocks"]] == [2]
    first, *workers = json.loads(arm.read("pool.json"))["threads"]
    assert [frame["function"] for frame in first["frames"]][:2] == ["computes", "descends"]
    assert [(thread["syscall"], thread["kind"]) for thread in workers] == [("read", "pipe")] * 2
    assert len(list((arm.dir / "parts").iterdir())) > 1 and arm.stacks("parts").through("works")
