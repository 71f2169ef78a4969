"""What the page says is true: its warnings, verdicts and names, and that figures follow the
selection."""

import pytest

from page_cases import SOURCE, is_blue, is_red, job, selves, table
from synthetic import BLOCKED, CUT_NO_TABLES, KERNEL, MS, Frame, Synthetic

pytest.importorskip("browser", reason="python3-selenium is not installed")


def warnings(page):
    return " | ".join(page.seen("#warnings li"))


def figures(page):
    return {title: "".join(value) for title, *value in page.cells("#figures > div")}


def stripped(module, address):
    return Frame(f"[{module}+{address:#x}]", 0, module=module, file="", declared=0, unnamed=True)


def test_every_note_of_a_report_is_in_sight_in_every_view(view, sonde):
    profile = (Synthetic(lost=7, finished=False).add("main;work", 500)
               .add("orphan", 100, end=CUT_NO_TABLES).add([], 100, state=KERNEL)
               .wait("main;save", "fsync", 200 * MS))
    page = view(profile)
    notes = sonde.report("0.sonde")["quality"]["notes"]
    assert len(notes) == 3
    for tab in "Flame graph", "Inverted", "Waits", "Quality":
        page.click("#views button", tab)
        seen = warnings(page)
        assert all(seen.count(note["text"]) == 1 for note in notes)
        assert "7 samples were lost" in seen
    assert page.seen(".advice") == []
    page.find("#show-advice").click()
    assert any(note["advice"] in page.seen(".advice")[0] for note in notes)


def test_the_notes_of_the_summary_are_in_sight_and_a_sound_run_has_none(view):
    profile = Synthetic().add("main;work", 100)
    assert view(profile).seen("#warnings") == []
    profile.clocks[profile.thread()] += 900 * MS
    assert "add --wall" in warnings(view(profile))


def test_a_comparison_with_a_crashed_run_says_so_and_gives_no_verdict(view):
    page = view("--base", Synthetic().add("main;solve", 900),
                Synthetic(signal=11).add("main;solve", 300))
    assert "Not a whole run the program was killed by signal 11 (after: " in warnings(page)
    assert figures(page)["Change"] == "−600 ms (not a whole run)"


def test_a_job_names_its_missing_ranks_and_the_signal_that_began_its_end(view, sonde):
    ranks = [Synthetic(rank=rank, size=4, signal=signal).add("main;solve", 100)
             for rank, signal in ((0, 15), (1, 15), (3, 11))]
    page = view(job(sonde, *ranks), view="ranks")
    cause = "killed by a signal: ranks 0-1, 3; it began with signal 11 (SIGSEGV) in rank 3"
    assert f"{cause}; missing: rank 2" in warnings(page)
    assert cause in [note["text"] for note in sonde.report("job")["quality"]["notes"]]
    assert "missing: rank 2" in page.text("#ranks-status")
    assert "signal 11" in page.tooltip(page.point(".heat-row:not(.head) canvas", 0.9, 5))


def test_a_run_without_samples_says_that_it_was_too_short(view):
    assert "too short" in warnings(view(Synthetic()))


def test_it_shows_when_the_run_began(view):
    began = 1_700_000_000
    page = view(Synthetic(began=began * 10**9).add("main", 20))
    assert page.script("return Date.parse(arguments[0].replace(' ', 'T')) / 1000",
                       figures(page)["Began"]) == began
    assert "Began" not in figures(view(Synthetic().add("main", 20)))


def test_two_runs_alike_get_no_verdict_anywhere_and_totals_have_their_own(view):
    def run(steady, slower):
        return (Synthetic().add("main;steady", steady).add("main;phase;slower", slower)
                .add("other", 100))

    page = view("--focus", "main", "--base", run(500, 200), run(539, 800))
    assert "Filtered to" in warnings(page)
    assert table(page)["phase"][:3] == ["–", "+600 ms", " (+300%)"]
    page.click("#function-rows .row", "steady")
    assert page.text("#calls").count("+39.0 ms (noise)") == 3 and "%" not in page.text("#calls")


def test_the_graph_has_the_verdict_of_the_table_where_runs_vary(view):
    def run(count):
        return Synthetic(timeline=False).add("main;solve", count)

    page = view("--base", run(10_000), "--base", run(20_000), run(12_000), run(22_000))
    assert table(page)["solve"][1] == " (noise)"
    assert not is_red(page.colour("#flame", 0.5, 47))
    assert "(noise)" in page.tooltip(page.frame(2, 0.5))


def test_the_figures_of_threads_and_stacks_follow_the_selection(view):
    profile = (Synthetic().add("main;solve", 600).add("lost", 200, end=CUT_NO_TABLES)
               .add([], 200, state=KERNEL).add("pack", 300, tid=101, name="packer"))
    profile.resident(0, 10_000_000), profile.resident(900, 50_000_000)
    page = view(profile)
    assert figures(page)["Complete stacks"] == "81.8%"
    assert page.seen(".whole-run") == []
    page = view(profile, time="0.401-0.801", threads="0")
    assert figures(page)["Complete stacks"] == "50.0%"
    assert [cells[-1] for cells in page.cells(".lane")] == ["400 ms", "0"]
    assert page.text("#resident-peak") == "peak 10.0 MB"
    assert page.seen("#summary .whole-run") == [""]


def test_a_rank_is_named_marked_and_has_its_calls_of_mpi(view, sonde):
    ranks = [Synthetic(rank=rank, size=2).add("main;solve", 800 - 400 * rank)
             .add("main;MPI_Wait@libmpi.so;poll@libmpi.so", 100 + 400 * rank)
             .add("main;MPI_Send@libmpi.so", 50).add("helper", 50, tid=101) for rank in range(2)]
    page = view(job(sonde, *ranks), view="ranks")
    strip = ".heat-row:not(.head) canvas"
    page.point(strip, 0.75, 5).click().perform()
    assert page.seen(".chip") == ["rank 1"]
    assert page.text("#ranks-status").startswith(
        "Rank 1: 55.0% in MPI (MPI_Wait 50.0%, MPI_Send 5.0%).")
    assert max(page.colour(strip, 0.501, 5)) < 60 < max(page.colour(strip, 0.001, 5))

    rows = view("job", view="ranks", time="0.501-0.701").cells(".heat-row:not(.head)")
    assert [[row[0], *row[-2:]] for row in rows] == [
        ["Computing", "200 ms", "0"], ["In MPI", "200 ms", "1"], ["MPI_Wait", "200 ms", "1"],
        ["solve", "200 ms", "0"], ["poll", "200 ms", "1"]]


def test_blue_stands_above_the_callees_that_wait(view):
    page = view(Synthetic().add("main;work", 300).add("main;mixed;compute", 100)
                .add("main;mixed;read", weight=400 * MS, state=BLOCKED, syscall="read")
                .add("main;nap", weight=200 * MS, state=BLOCKED, syscall="nanosleep"))
    assert [is_blue(page.colour("#flame", across, 28)) for across in (0.2, 0.45, 0.7, 0.9)] == [
        True, False, False, True]


def test_namesakes_can_be_told_apart_and_sort_as_they_read(view):
    profile = Synthetic()
    for kind in "int", "double", "std::complex<float>":
        profile.add([Frame(f"{kind} sum<{kind}>(std::vector<{kind} > const&, unsigned long)")], 9)
    profile.add([Frame("void (*pick<long>(std::vector<long> const&))(int)")], 9)
    profile.add([Frame("void apply<int>(int)")], 9)
    profile.add([Frame("work", file="/a.c")], 9).add([Frame("work", file="/b.c")], 9)
    page = view(profile, sort="function")
    assert ["".join(cells) for cells in page.cells("#function-rows .name")] == [
        "apply", "pick", "sum‹complex›", "sum‹double›", "sum‹int›", "work‹a.c:1›", "work‹b.c:1›"]


def test_a_thread_that_calls_exec_has_two_tracks_that_say_why(view, sonde):
    script = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; exec $0"
    profile = sonde.record("sh", "-c", script, sonde.compile("two_calls.c")).profile
    *_, before, after = view(profile).cells(".lane")
    assert before[0] == "sh, before exec" and after[0].endswith(", after exec")
    assert before[1] == after[1]


def test_stripped_code_counts_for_its_entry_point_and_says_why(view):
    library = "liblzma-with-a-long-name.so.5.4.1"
    entry = Frame("lzma_code", 0, module=library, file="", declared=0)
    profile = (Synthetic().add(["main", entry, stripped(library, 0x1a40)], 60)
               .add(["main", entry, stripped(library, 0x1a40), stripped(library, 0x2b80)], 30))
    page = view(profile, size=(1024, 768))
    assert selves(page) == {"lzma_code": "90.0 ms"} and "+unnamed" in table(page)["lzma_code"]
    assert f"100% {library} has code that no symbol covers" in warnings(page)
    page = view("--native", profile, size=(1024, 768))
    assert {"+0x1a40]", "+0x2b80]"} <= set(page.seen("#function-rows .clip"))


def test_a_callee_that_is_already_on_the_stack_is_marked(view):
    page = view(Synthetic().add("main;even;odd;even;leaf", 20).add("main;even;odd;leaf", 10))
    page.click("#function-rows .row", "odd")
    assert [cells[2:] for cells in page.cells(".callees .row")] == [["even", "recursive"], ["leaf"]]


def test_the_source_opens_at_the_hottest_line_below_its_warning(view, sonde):
    (sonde.dir / "a.c").write_text(SOURCE * 3)

    def line(number):
        return Frame("f", number, file=str(sonde.dir / "a.c"), md5="0" * 32)

    profile = Synthetic().add([line(55)], 30).add([line(100)], 20).add([line(3), "g"], 25)
    page = view(profile.add([line(3), "h"], 25))
    assert page.seen(".hottest .number") == ["30.00%", "30.00%", "55"]
    assert "a.c has changed since the build" in page.seen(".remark")[0]
    page.click("#source-tabs button", "Hot lines")
    assert [[share, file + number, name]
            for _, share, file, number, name, _ in page.cells("#hot-lines .row")] == [
        ["30.0%", "a.c:55", "f"], ["25.0%", "program.c:10", "g"], ["25.0%", "program.c:10", "h"],
        ["20.0%", "a.c:100", "f"]]
    page.click("#hot-lines .row", "a.c:100")
    assert page.seen(".hottest .number")[-1] == "100"
    page.click(".callees .row", "g")
    assert "--source-path" in page.seen(".remark")[0]
