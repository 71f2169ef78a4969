"""The program runs as it would without us, and faults of ours are told clearly."""

import os
import pty
import select
import signal
import subprocess
import time

import pytest

from recording import (about, build, child_named, cpu_seconds_of, every_sampler, plugin, record,
                       recorder, running, status_of, wait_until)


@every_sampler
def test_streams_and_exit_status_are_the_programs(sonde, sampler):
    done = record(sonde, sampler, "sh", "-c", "cat; echo oops >&2; exit 7", input="in\n", status=7)
    assert done.stdout == "in\n" and "oops\n" in done.stderr


def test_environment_limits_descriptors_and_signals_are_inherited_unchanged(sonde):
    probe = ("env | grep -v ^_= | sort; cat /proc/self/limits; ls /proc/self/fd; umask;"
             "grep -E 'Sig(Blk|Ign)' /proc/self/status; grep slice /proc/self/sched")
    setup = "trap '' HUP CHLD; ulimit -Sn 200; exec 5</dev/null <&-; exec \"$@\""
    bare, recorded = (
        sonde.command("bash", "-c", setup, "-", *prefix, "bash", "-c", probe + "; true").stdout
        for prefix in ([], ["sonde", "record", "--"]))
    assert recorded == bare


def test_closed_standard_streams_do_not_end_up_in_the_profile(sonde):
    sonde.command("sh", "-c", "sonde record -v -o p.sonde true <&- >&- 2>&-")
    assert sonde.report("p.sonde")["quality"]["finished"]


def test_the_program_keeps_the_terminal_and_ctrl_c_gives_a_whole_profile(sonde):
    build(sonde, "lives.c")
    ours, theirs = pty.openpty()
    command = recorder(sonde, "auto") + ["--", "sh", "-c", "test -t 0 && exec ./lives forever"]
    with running(sonde, "setsid", "--ctty", *command, stdin=theirs,
                 start_new_session=False) as process:
        assert process.stdout.readline() == "ready\n"
        os.write(ours, b"\x03")
        assert "SIGINT" in process.communicate(timeout=60)[1]
    os.close(ours)
    os.close(theirs)
    assert process.returncode == -signal.SIGINT
    assert sonde.report()["quality"]["finished"]
    assert sonde.stacks().share("heavy") > 0.9


@pytest.mark.parametrize("command", ["record", "stat"])
def test_a_program_that_leads_its_own_group_keeps_the_terminal(sonde, command):
    ours, theirs = pty.openpty()
    words = sonde.path, command, "timeout", "60", "sh", "-c", "read line; echo $line; exec sleep 60"
    with running(sonde, "setsid", "--ctty", *words, stdin=theirs, stdout=theirs, stderr=theirs,
                 start_new_session=False) as process:
        os.write(ours, b"typed\n")
        shown = b""
        while shown.count(b"typed") < 2:
            assert select.select([ours], [], [], 30)[0], shown
            shown += os.read(ours, 100)
        # Until `timeout` waits for its child, it answers a signal by exiting.
        wait_until(lambda: status_of(child_named(process.pid, "timeout"), "State") == "S")
        os.write(ours, b"\x03")
        while process.poll() is None:
            if select.select([ours], [], [], 0.01)[0]:
                os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert process.returncode == -signal.SIGINT


@every_sampler
@pytest.mark.parametrize("send, number, counts", [
    (os.killpg, signal.SIGINT, "1 0\n"), (os.kill, signal.SIGTERM, "0 1\n")])
def test_a_signal_reaches_the_program_exactly_once(sonde, sampler, send, number, counts):
    command = recorder(sonde, sampler) + [build(sonde, "lives.c"), "counts_interrupts"]
    with running(sonde, *command) as process:
        process.stdout.readline()
        send(process.pid, number)
        assert process.communicate(timeout=60)[0] == counts
    assert process.returncode == 0
    assert sonde.rows()["heavy"]["total"] == about(0.3, 0.4)


@pytest.mark.parametrize("command", ["record", "stat"])
def test_ctrl_c_ends_a_shells_loop(sonde, command):
    loop = f"for i in 1 2; do sonde {command} sh -c 'echo; exec sleep 60'; echo next; done"
    with running(sonde, "bash", "-c", loop) as shell:
        shell.stdout.readline()
        os.killpg(shell.pid, signal.SIGINT)
        assert shell.communicate(timeout=60)[0] == ""


def test_a_program_in_a_pipeline_that_leads_its_own_group_reads_the_terminal(sonde):
    ours, theirs = pty.openpty()
    line = "sonde record timeout 60 sed -n 's/^/got=/p;q' 2>/dev/null | cat"
    with running(sonde, "setsid", "--ctty", "bash", "-mc", line, stdin=theirs, stderr=theirs,
                 start_new_session=False) as shell:
        os.write(ours, b"typed\n")
        assert shell.communicate(timeout=50)[0] == "got=typed\n"
    os.close(ours)
    os.close(theirs)


def test_a_crash_is_named(sonde):
    done = sonde.record("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
    assert "SIGSEGV" in done.stderr


def test_all_but_the_last_moment_survives_sigkill(sonde):
    with running(sonde, *recorder(sonde, "auto", "--flush", "0.1"),
                 build(sonde, "lives.c"), "forever") as process:
        process.stdout.readline()
        program = child_named(process.pid, "lives")
        wait_until(lambda: cpu_seconds_of(program) > 1.5)
    report = sonde.report()
    assert not report["quality"]["finished"]
    assert report["rows"][0]["name"] == "heavy" and report["rows"][0]["self"] > 0.5


def test_samples_lost_while_the_recorder_is_held_up_are_counted(sonde):
    with running(sonde, *recorder(sonde, "copy"), build(sonde, "lives.c"), "on_demand",
                 stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        for _ in range(4):
            print("heavy", file=process.stdin, flush=True)
            process.stdout.readline()
        process.send_signal(signal.SIGCONT)
        process.communicate("", timeout=60)
    quality = sonde.report()["quality"]
    assert quality["lost_samples"] > 200
    assert quality["samples"] + quality["lost_samples"] == about(800)


@every_sampler
def test_the_programs_own_profiling_timers_still_fire(anyone, sampler):
    lives = build(anyone, "lives.c")
    counts = record(anyone, sampler, lives, "own_timers").stdout.split()
    assert 10 <= min(map(int, counts)) <= 60
    assert anyone.rows()["light"]["total"] == about(0.2, 0.4)


@every_sampler
def test_loading_throwing_forking_and_exec_from_a_thread_all_finish(anyone, sampler):
    command = build(anyone, "churn.cc"), plugin(anyone, "churned"), "200"
    done = record(anyone, sampler, *command, options=["-F", "4000"])
    assert done.stdout == "400 900\nexits under load\n"
    assert anyone.stacks().share("work") > 0.1


@every_sampler
def test_a_large_fork_finishes(anyone, sampler):
    record(anyone, sampler, build(anyone, "lives.c"), "big_fork")
    assert anyone.report()["quality"]["finished"]


def test_a_library_finds_its_sibling_by_its_own_run_path(sonde):
    (sonde.dir / "private").mkdir()
    first = plugin(sonde, "first", "-Wl,-rpath,$ORIGIN/private")
    plugin(sonde, "second").rename(sonde.dir / "private/libsecond.so")
    done = sonde.record(build(sonde, "lives.c"), "sibling", first, "libsecond.so", options=["-vv"])
    assert "private/libsecond.so" in done.stderr


@pytest.mark.parametrize("words, complaint", [
    ([], "nothing to record"), (["-F", "fast", "true"], "not 'fast'"),
    (["-F", "9", "-c", "9", "true"], "only one"), (["-p", "1x"], "not '1x'"),
    (["-p", "4194999"], "no process 4194999"), (["-p", "4194999", "true"], "not both")])
def test_wrong_usage_is_explained(sonde, words, complaint):
    assert complaint in sonde.run("record", *words, status=125).stderr


@every_sampler
@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGTSTP])
def test_job_control_stops_and_continues_the_program(anyone, sampler, number):
    command = recorder(anyone, sampler) + [build(anyone, "lives.c"), "counts_interrupts"]
    # Not a session of its own: an orphaned group ignores SIGTSTP.
    with running(anyone, *command, start_new_session=False, process_group=0) as process:
        process.stdout.readline()
        program = child_named(process.pid, "lives")
        wait_until(lambda: cpu_seconds_of(program) > 0.05)
        ctrl_z = number == signal.SIGTSTP
        send, target = (os.killpg, process.pid) if ctrl_z else (os.kill, program)
        send(target, number)
        wait_until(lambda: status_of(program, "State") == "T")
        wait_until(lambda: not ctrl_z or status_of(process.pid, "State") == "T")
        used = cpu_seconds_of(program)
        time.sleep(0.2)
        assert cpu_seconds_of(program) - used < 0.01
        send(target, signal.SIGCONT)
        os.kill(program, signal.SIGTERM)
        assert process.communicate(timeout=60)[0] == "0 1\n"
    assert process.returncode == 0
    assert anyone.rows()["heavy"]["total"] == about(0.3, 0.4)


@pytest.mark.parametrize("continued", ["recorder", "program"])
def test_a_program_that_stops_itself_takes_the_recorder_along_and_back(sonde, continued):
    command = recorder(sonde, "auto") + ["sh", "-c", "kill -TSTP $$; echo resumed"]
    with running(sonde, *command, start_new_session=False, process_group=0) as process:
        wait_until(lambda: status_of(process.pid, "State") == "T")
        os.kill(process.pid if continued == "recorder" else child_named(process.pid, "sh"),
                signal.SIGCONT)
        assert process.communicate(timeout=60)[0] == "resumed\n"


def test_signals_that_the_program_ignores_leave_the_recorder_running_too(sonde):
    script = "trap '' TSTP RTMIN+1 PROF; kill -TSTP 0; kill -RTMIN+1 0; kill -PROF 0; sleep 0.2"
    sonde.record("bash", "-c", script, process_group=0, timeout=60)
    assert sonde.report()["quality"]["finished"]


def test_an_inherited_pipe_ends_when_the_program_closes_it(sonde):
    ours, theirs = os.pipe()
    command = recorder(sonde, "auto") + ["bash", "-c", f"exec {theirs}>&-; sleep 600"]
    with running(sonde, *command, pass_fds=[theirs]), open(ours) as pipe:
        os.close(theirs)
        assert select.select([pipe], [], [], 60)[0] and pipe.read() == ""


def test_an_orphan_that_ends_after_the_recording_is_no_zombie(sonde):
    script = ("orphan=$(sleep 600 >/dev/null & echo $!); sleep 0.5; kill $orphan;"
              "while kill -0 $orphan; do sleep 0.01; done")
    record(sonde, "denied", "sh", "-c", script, options=["--duration", "0.1"], timeout=60)
    assert sonde.report()["quality"]["finished"]
