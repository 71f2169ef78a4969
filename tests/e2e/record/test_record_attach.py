"""Running processes, pausing, and containers."""

import signal
import subprocess

from harness import require
from recording import (ROOTS_PROFILE_MODE, about, build, child_named, container, cpu_seconds_of,
                       default_samplers, every_sampler, record, recorder, running, status_of,
                       wait_until)


@every_sampler
def test_a_server_is_recorded_with_its_workers_and_left_as_it_was(anyone, sampler):
    with running(anyone, build(anyone, "lives.c"), "server") as server:
        server.stdout.readline()
        worker = child_named(server.pid, "lives")
        with running(anyone, *recorder(anyone, sampler, "-p", str(server.pid))) as process:
            while "recording" not in (line := process.stderr.readline()):
                assert line
            used = cpu_seconds_of(worker)
            server.send_signal(signal.SIGUSR2)
            wait_until(lambda: cpu_seconds_of(worker) > used + 0.5)
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)
        assert process.returncode == 0
        assert status_of(worker, "TracerPid") == "0" and status_of(worker, "State") == "R"
        assert status_of(server.pid, "State") in "SR"
    stacks = anyone.stacks()
    assert stacks.share("main", "server", "heavy") > 0.2
    assert stacks.share("late_worker", "light") > 0.2
    assert stacks.complete_share() > 0.99


@default_samplers
def test_duration_ends_an_attachment_and_waits_are_seen(sonde, sampler):
    with running(sonde, "sleep", "60") as sleeper:
        sonde.command(*recorder(sonde, sampler, "--wall", "--duration", "0.5", "-p",
                                str(sleeper.pid)))
        assert sleeper.poll() is None
    assert sonde.report("--by", "process")["rows"][0]["blocked"] > 0.2


@default_samplers
def test_an_attachment_ends_with_its_process(sonde, sampler):
    with running(sonde, build(sonde, "lives.c"), "on_demand", stdin=subprocess.PIPE) as program:
        program.stdout.readline()
        with running(sonde, *recorder(sonde, sampler, "-p", str(program.pid))) as process:
            while "recording" not in (line := process.stderr.readline()):
                assert line
            program.communicate("heavy\n")
            process.communicate(timeout=60)
    assert sonde.rows()["heavy"]["total"] == about(0.2, 0.4)


def test_only_its_owner_may_read_the_addresses_of_what_runs_on(sonde, root_sonde):
    def mode(user, *words):
        user.run("record", "-o", "new.sonde", *words, umask=0o022)
        path = user.dir / "new.sonde"
        return path.rename(path.with_name("old.sonde")).stat().st_mode & 0o777

    with running(sonde, "sleep", "60") as sleeper:
        assert mode(sonde, "--duration", "0.1", "-p", sleeper.pid) == 0o600
    assert mode(sonde, "--", "touch", "own") == 0o644
    assert mode(root_sonde, "--", "touch", "own") == ROOTS_PROFILE_MODE
    assert (root_sonde.dir / "own").stat().st_mode & 0o777 == 0o644


def test_another_users_process_is_refused(sonde, root_sonde):
    with running(root_sonde, "sleep", "60") as sleeper:
        assert "only your own" in sonde.run("record", "-p", sleeper.pid, status=125).stderr
    assert not list(sonde.dir.glob("*.sonde"))


@every_sampler
def test_sigusr1_resumes_and_pauses(sonde, sampler):
    command = recorder(sonde, sampler, "--paused", "-v") + [build(sonde, "lives.c"), "on_demand"]
    with running(sonde, *command, stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        for step, said in ("light", "sampling"), ("heavy", "paused"), ("light", "sampling"):
            print(step, file=process.stdin, flush=True)
            process.stdout.readline()
            process.send_signal(signal.SIGUSR1)
            while (line := process.stderr.readline()) != f"sonde: {said}\n":
                assert line
        process.communicate("", timeout=60)
    assert sonde.stacks().share("heavy") > 0.85
    assert sonde.report()["quality"]["cpu_seconds"] == about(0.2, 0.4)


def test_sigusr1_after_the_recording_does_not_reach_the_program(sonde):
    command = [sonde.path, "record", "-o", "p.sonde", "--duration", "0.1", "sh", "-c",
               "trap 'exit 7' TERM; echo ready; while sleep 0.05; do :; done"]
    with running(sonde, *command) as process:
        process.stdout.readline()
        while not (line := process.stderr.readline()).startswith("Wrote"):
            assert line
        process.send_signal(signal.SIGUSR1)  # the lower number is taken first
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 7
    assert "only a stretch" in sonde.run("diff", "p.sonde", "p.sonde").stdout
    assert "only a stretch" in sonde.run("diff", "--scaling", "p.sonde", "p.sonde", status=1).stderr


@default_samplers
def test_delay_and_duration_cut_out_a_part_and_the_program_finishes(sonde, sampler):
    script = "./lives threads early; sleep 1.5; ./deep recursion 3 0.2; sleep 2.5; exit 5"
    build(sonde, "lives.c")
    build(sonde, "deep.c")
    record(sonde, sampler, "sh", "-c", script, options=["--delay", "1.5", "--duration", "2"],
           status=5)
    stacks = sonde.stacks()
    assert stacks.through("bottom")
    assert sonde.stacks("--time", "1.4-60").through("main") == stacks.through("main")


@every_sampler
def test_a_container_gets_its_own_files_after_it_is_gone(anyone, sampler):
    unshare = container(anyone)
    (anyone.dir / "private").mkdir()
    build(anyone, "lives.c")
    build(anyone, "deep.c").rename(anyone.dir / "private/program")
    record(anyone, sampler, *unshare, "sh", "-c", "mount -t tmpfs none private;"
           "cp lives private/program; private/program shares 0.4")
    top = anyone.report()["rows"][0]
    assert (top["name"], top["module"]) == ("heavy", "program")
    assert top["file"].endswith("lives.c")


@every_sampler
def test_a_containers_perf_map_and_debug_files_are_read_after_it_is_gone(anyone, sampler):
    build(anyone, "lives.c")
    anyone.command(require("objcopy"), "--only-keep-debug", "lives", "lives.debug")
    anyone.command("objcopy", "--strip-all", "--add-gnu-debuglink=lives.debug", "lives")
    record(anyone, sampler, *container(anyone), "sh", "-c", "mount -t tmpfs none /tmp;"
           "mv lives lives.debug /tmp; /tmp/lives generated")
    rows = anyone.rows()
    assert rows["made_up"]["self_share"] > 0.2
    assert rows["heavy"]["file"].endswith("lives.c")


def test_of_many_containers_only_so_many_are_held(sonde):
    build(sonde, "lives.c")
    sonde.command(require("objcopy"), "--only-keep-debug", "lives", "lives.debug")
    sonde.command("objcopy", "--strip-all", "--add-gnu-debuglink=lives.debug", "lives")
    unshare = " ".join(container(sonde))
    # Each waits until the recorder has opened its program, which is a file of its own.
    script = f"""
        {unshare} sh -c 'mount -t tmpfs none /tmp; mv lives* /tmp; /tmp/lives shares 0.2'
        for i in $(seq 70); do
            cp /bin/cat cat-$i
            while kill -0 $PPID && ! grep -q "module .*/cat-$i," log; do sleep 0.01; done |
                {unshare} ./cat-$i
        done
        ls -l /proc/$PPID/fd | grep -c mnt:"""
    with open(sonde.dir / "log", "w") as log:
        assert sonde.record("sh", "-c", script, options=["-vv"], stderr=log).stdout == "done\n64\n"
    assert sonde.rows()["heavy"]["file"].endswith("lives.c")
