"""The program runs as it would without us on AArch64, where a tracer sees less of its calls."""

import pytest

CASES = {
    "transfers storm 4": "0 faults", "transfers deadline": "0 faults\n",
    "transfers real_signal": "cut by its handler\n",
    "waits ignored_signals": "undisturbed\n", "waits long_write": "undisturbed\n",
}


@pytest.fixture(scope="module", params=["arm-6.1", "arm-6.12-16k"])
def traced(request, new_arm):
    arm = new_arm()
    cases = "".join(f"sonde record -F 500 -o {number}.sonde {command} > {number} 2>&1 || true\n"
                    for number, command in enumerate(CASES))
    arm.boot(request.param, cases + """
        transfers stream 40 | md5sum > expected
        (sonde record -F 200 -o killed.sonde transfers stream 40 &
         until [ -e begun ]; do sleep 0.01; done; kill -9 $!) |
            (dd bs=1000 count=2000 iflag=fullblock; touch begun; cat) | md5sum > got
        sonde record -F 2000 -o uid.sonde sh -c 'for i in $(seq 40); do /set-uid a b; done' > ids
        mkfifo ready; stuck pool 1 3 > ready & read line < ready; sleep 2
        sonde dump $! > dump; kill $!
        """, ["transfers", "waits", "whoami", "stuck"], sysctl=["kernel.perf_event_paranoid=3"],
             as_root="mv /bin/whoami /set-uid; chown 7 /set-uid; chmod 4755 /set-uid")
    return arm


@pytest.mark.parametrize("number, command", list(enumerate(CASES)))
def test_no_call_is_cut_and_no_signal_is_swallowed(traced, number, command):
    output = traced.read(str(number))
    assert "using the stop sampler" in output and "\n" + CASES[command] in output, output


def test_the_stops_were_real(traced):
    assert traced.stacks("3.sonde").through("computes")


def test_killing_the_recorder_loses_and_repeats_no_byte(traced):
    assert traced.read("got") == traced.read("expected")


def test_a_set_uid_program_gets_its_privileges(traced):
    assert [line.split()[:3] for line in traced.read("ids").splitlines()] == [["7", "a", "b"]] * 40


def test_dump_shows_the_blocked_threads_and_says_why_not_the_others(traced):
    dump = " ".join(traced.read("dump").split())
    assert "running; no stack, since perf_event is denied" in dump and "awaits_work" in dump
