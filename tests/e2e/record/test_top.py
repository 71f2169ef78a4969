"""`sonde top`, through tmux."""

import os
import signal
from pathlib import Path

from recording import build, running, wait_until


def test_it_shows_names_and_lines_as_the_program_runs_and_saves_what_is_frozen(sonde, terminal):
    build(sonde, "stuck.c")
    terminal.run("sonde top --interval 0.1 --last 1s -- ./stuck pool 1 3")
    terminal.see("stuck, last", "computes stuck.c:", without=["ready"])
    terminal.press("9")
    terminal.see("ready")
    terminal.press("3", "z", "w")
    frozen = terminal.see("FROZEN", "- descends", "saved as stuck.sonde")
    assert f" {sonde.report()['quality']['samples']:,} sample" in frozen
    assert sonde.stacks().through("descends", "computes")
    terminal.press("z")
    terminal.see("stuck, last", without=["FROZEN"])
    terminal.press("q")
    terminal.see("ready status 0")
    terminal.assert_is_restored()


def test_a_programs_output_keeps_off_the_screen_and_all_of_it_follows(sonde, terminal):
    (sonde.dir / "talk").write_text("test -t 1 && seq 1500; printf '\\033[31mred\\033[m\\n' >&2\n"
                                    "until test -e go; do sleep 0.05; done; exit 7\n")
    terminal.run("sonde top --interval 0.1 sh talk")
    terminal.see("sh, last", without=["1499"])
    (sonde.dir / "go").touch()
    terminal.see("sh has ended, with status 7", "status 7 $")
    assert terminal.screen("-S", "-").split()[-3000:].count("red") == 1
    assert "\n".join(map(str, range(1, 1501))) in terminal.screen("-S", "-")
    terminal.assert_is_restored()


def test_a_program_that_is_left_to_run_gets_the_keyboard(terminal):
    terminal.run("sonde top -- sh -c 'read line; echo got $line'")
    terminal.see("? help")
    terminal.press("l")
    terminal.see(without=["? help"])
    terminal.press("it", "Enter")
    terminal.see("got it status 0")


def test_ctrl_z_stops_the_program_too_and_a_stopped_one_can_be_interrupted(sonde, terminal):
    (sonde.dir / "wait").write_text("echo $$ > pid; exec sleep 600\n")
    terminal.run("sonde top --interval 0.1 sh wait")
    terminal.see("sh, last")
    pid = int((sonde.dir / "pid").read_text())

    def is_stopped():
        return "(stopped)" in Path(f"/proc/{pid}/status").read_text()

    terminal.press("C-z")
    terminal.see("status 148")
    wait_until(is_stopped)
    terminal.assert_is_restored()
    terminal.run("fg")
    terminal.see("sh, last")
    wait_until(lambda: not is_stopped())
    os.kill(pid, signal.SIGSTOP)
    wait_until(is_stopped)
    terminal.press("q")
    terminal.see("status 0")


def test_a_daemon_that_the_program_leaves_can_still_write(sonde, terminal):
    (sonde.dir / "start").write_text("(until test -e go; do sleep 0.05; done; echo late) &\n"
                                     "exec sleep 600\n")
    terminal.run("sonde top --interval 0.1 sh start")
    terminal.see("sh, last")
    terminal.press("q")
    terminal.see("status 0")
    (sonde.dir / "go").touch()
    terminal.see("late")


def test_it_leaves_an_attached_process_alone_and_says_when_that_ends(sonde, terminal):
    with running(sonde, build(sonde, "stuck.c"), "pool", "0", "3") as process:
        for ending in "q", "kill":
            terminal.run(f"sonde top --interval 0.1 -p {process.pid}")
            terminal.see("computes", "? help")
            assert process.poll() is None
            if ending == "q":
                terminal.press("q")
                terminal.see("status 0")
    terminal.see(f"stuck ({process.pid}) has ended status 0")


def test_what_cannot_be_sampled_gives_one_message(terminal):
    terminal.run("sonde top ./absent")
    terminal.see("sonde: cannot run ./absent: No such file or directory status 127")
    terminal.run("sonde top -p 4194304")
    terminal.see("sonde: there is no process 4194304 status 125")
