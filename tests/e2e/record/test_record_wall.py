"""Blocked time."""

from recording import about, build, every_sampler, reasons, record, recorder


@every_sampler
def test_running_sleeping_and_locking_get_their_shares_with_stacks(anyone, sampler):
    record(anyone, sampler, build(anyone, "waits.c"), "quarters", options=["--wall"])
    rows = anyone.rows()
    assert rows["computes"]["self"] == about(0.4)
    assert rows["computes"]["blocked"] < 0.1
    stacks = anyone.stacks()
    assert stacks.complete_share() > 0.99
    sleeping, locking = (stacks.through("main", "quarters", name).total
                         for name in ("sleeps", "waits_for_lock"))
    assert sleeping / locking == about(2)
    assert stacks.share("main", "quarters", "sleeps") == about(0.5)
    text = anyone.run("report").stdout
    assert "clock_nanosleep" in text and "futex" in text


def test_under_copy_the_program_notices_nothing(anyone):
    waits = build(anyone, "waits.c")
    for mode in "undisturbed", "ignored_signals", "long_write":
        assert record(anyone, "copy", waits, mode, options=["--wall"]).stdout == "undisturbed\n"


@every_sampler
def test_no_idle_thread_is_missed(sonde, sampler):
    record(sonde, sampler, build(sonde, "waits.c"), "many_threads", "200", options=["--wall"])
    rows = sonde.report("--by", "thread", "--focus", "idles")["rows"]
    assert len(rows) == 200
    assert min(row["blocked"] for row in rows) > 0.5


@every_sampler
def test_more_threads_than_descriptors_are_all_seen(sonde, sampler):
    sonde.command("prlimit", "--nofile=128", *recorder(sonde, sampler, "--wall"),
                  build(sonde, "waits.c"), "many_threads", "200")
    assert len(sonde.report("--by", "thread", "--focus", "idles")["rows"]) == 200


def test_a_process_that_hides_its_memory_keeps_its_copied_stacks_and_is_named(sonde):
    record(sonde, "stop", build(sonde, "waits.c"), "hidden", options=["--wall"])
    assert sonde.stacks().share("hidden", "computes") > 0.8
    assert "waits-unreadable" in reasons(sonde.report())
