"""`sonde browse`, through tmux."""

import os
import re
import signal

import pytest
from recording import child_named
from synthetic import BLOCKED, CUT_NO_TABLES, MS, Frame, Synthetic


@pytest.fixture
def profile(sonde):
    """Two threads for a second each. The first begins with `load`."""
    source = sonde.dir / "solver.c"
    source.write_text("".join(f"statement({line});\n" for line in range(1, 70)))
    profile = Synthetic().add("main;load;parse", 200)
    profile.add(["main", "solve", Frame("relax", 60, file=str(source))], 700)
    profile.add(["main", "solve", Frame("relax", 5, file=str(source))], 99).add("main;solve;parse")
    profile.add("worker;pack", 600, tid=101, name="helper")
    profile.add("pack", 400, end=CUT_NO_TABLES, tid=101, name="helper")
    return profile.write(sonde.dir / "p.sonde")


@pytest.fixture
def browser(terminal, profile):
    terminal.run("TERM=xterm sonde browse")
    terminal.see("? help")
    return terminal


def rows_of(text):
    return [line.split()[:5] for line in text.splitlines() if re.match(r" *[\d.<]+% +\d", line)]


def test_the_first_screen_has_the_rows_of_report(sonde, browser):
    assert rows_of(browser.see("1/7 pack")) == rows_of(sonde.run("report").stdout) != []


def test_a_warning_is_in_sight_on_every_screen(browser):
    for key, sign in zip("12345678?!", ["Summary No", "Self Time Total", "- main", "+ relax",
                                        "called by worker", "No source", "all", "By thread",
                                        "Screens", "Command program"]):
        browser.press(key)
        browser.see(sign, "20.0% stacks are cut in program")


def test_rows_are_sorted_regrouped_and_searched(browser):
    browser.press("o", "o")
    browser.see("1/7 load")
    browser.press("/", "r[el]", "Enter")
    browser.see("relax solver.c", "match 1 of 1")
    browser.press("g")
    browser.see("35.0% 700 ms 35.0% relax solver.c:60", "by line")
    browser.press("/", "nothing", "Enter")
    browser.see("nothing here matches")


def test_trees_open_and_close(browser):
    browser.press("3")
    browser.see("- solve", "1/10")
    browser.press("Left")
    browser.see("+ main", without=["solve"])
    browser.press("Right", "4", "Down", "Down", "Enter")
    browser.see("- parse", "10.0% 200 ms + load", "0.1% 1.0 ms + solve")


def test_callers_lead_on_and_source_opens_at_the_hottest_line(browser):
    browser.press("Down", "Enter")
    browser.see("Function relax", "35.0% 35.0% 60 statement(60);")
    browser.press("c")
    browser.see("called by solve")
    browser.press("Up", "Enter")
    browser.see("called by main", "calls relax", "calls parse")


def test_the_flame_graph_zooms_and_search_leads_to_each_place(browser):
    browser.press("7", "Down", "Down")
    screen = browser.see("40.0% 800 ms solve")
    assert next(line for line in screen.splitlines() if line[:5] == "solve").index("load") == 32
    browser.press("Enter")
    browser.see("relax", without=["worker"])
    browser.press("/", "parse", "Enter")
    browser.see("10.0% 200 ms parse", "match 1 of 2")
    browser.press("n")
    browser.see("0.1% 1.0 ms parse", "match 2 of 2", "Zoomed, under solve < main")


@pytest.mark.parametrize("keys, options", [
    (["Down", "f"], ["--focus", "relax"]), (["x"], ["--hide", "pack"]),
    ([":", "--root=solve ", "Enter"], ["--root", "solve"]),
    ([":", "last 250ms", "Enter"], ["--time", "0.75-1"]),
    (["8", "Down", "Down", "Enter", "2"], ["--thread", "100"]),
    (["8", "Right", "Space", ">", "Space", "2"], ["--time", "0.019-0.228"])])
def test_a_filter_gives_the_rows_of_report_and_is_undone(sonde, browser, keys, options):
    browser.press(*keys)
    screen = browser.see(" ".join(options), "Self Time Total", "? help")
    # A range up to the end takes in the run's last sample.
    same = ["--last", "250ms"] if "0.75-1" in options else options
    assert rows_of(screen) == rows_of(sonde.run("report", "--threshold", "0", *same).stdout) != []
    browser.press("u")
    browser.see("50.0% 1.00 s 50.0% pack", without=["Filtered"])


def test_a_filter_that_fails_says_why_and_changes_nothing(browser):
    browser.press(":", "focus relx", "Enter")
    browser.see("no function in the profile matches 'relx'", "50.0% pack", without=["Filtered"])
    browser.press(":", "colour red", "Enter")
    browser.see("type one of focus")


def test_the_command_lines_filters_can_be_undone_too(terminal, profile):
    terminal.run("sonde browse --thread helper")
    terminal.see("--thread helper", without=["relax"])
    terminal.press("U")
    terminal.see("relax")


def test_the_mouse_chooses_screens_rows_and_ranges(browser):
    browser.click(10, 5)
    browser.see("3/7 parse")
    browser.click(70, 1)
    browser.see("By thread")
    browser.click(25, 5, to_x=34)
    browser.see("--time 0-0.19")


def test_it_follows_the_terminals_size_down_to_nothing(browser):
    for key in "2378":
        browser.press(key)
        for width, height in (12, 3), (1, 1), (40, 8):
            browser.tmux("resize-window", "-x", width, "-y", height)
            browser.press("Down", "NPage")
    browser.tmux("resize-window", "-x", 140, "-y", 40)
    browser.press("2")
    assert "? help" in browser.see("Source Module", "50.0% pack").splitlines()[39]


def test_the_size_is_the_terminals_own_whatever_was_exported(profile, terminal):
    terminal.run("COLUMNS=200 LINES=10 sonde browse")
    assert "? help" in terminal.see("? help").splitlines()[23]


def test_waits_and_ranks_have_lanes(sonde, terminal):
    for rank in 0, 1:
        profile = Synthetic(rank=rank, size=2).add("main;work", 100 + 400 * rank)
        profile.add("main;wait", weight=(900 - 400 * rank) * MS, state=BLOCKED, syscall="read")
        profile.write(sonde.dir / f"{rank}.sonde")
    terminal.run("LANG=C sonde browse .")
    terminal.see("? help")
    terminal.press("8")
    lanes = [line for line in terminal.see("By rank", "rank 1").splitlines() if line[:4] == "rank"]
    assert [lane.count("#") for lane in lanes] == [5, 26] and all("....." in lane for lane in lanes)


def test_names_stay_text_and_no_color_means_no_colour(sonde, terminal):
    names = b"a\x1b]2;TITLE\x07\x1b[2Jb\xff", "größe_計算"
    Synthetic().add([Frame(name) for name in names], name="\x1b[31m").write(sonde.dir / "p.sonde")
    terminal.run("NO_COLOR=1 sonde browse")
    for key in "237":
        terminal.see("? help")
        terminal.press(key)
        terminal.see(r"a\x1b]2;TITLE\x07\x1b[2Jb\xff", "größe_計算")
        assert not re.search(r"\033\[[\d;]*(3[0-8]|4[0-8])[;m]", terminal.screen("-e"))
    assert "TITLE" not in terminal.tmux("display", "-p", "#{pane_title}")


@pytest.mark.parametrize("ending", ["q", signal.SIGINT, signal.SIGTERM, signal.SIGABRT])
def test_the_terminal_is_restored_however_it_ends(browser, ending):
    shell = int(browser.tmux("display", "-p", "#{pane_pid}"))
    if ending == "q":
        browser.press("q")
        browser.see("status 0")
    else:
        os.kill(child_named(shell, "sonde"), ending)
        browser.see("$", without=["? help"])
    browser.assert_is_restored()


def test_without_a_terminal_it_names_report(sonde, profile, terminal):
    for words, status in (["browse"], 1), (["top", "echo", "ran"], 125):
        done = sonde.run(*words, status=status)
        assert "needs a terminal" in done.stderr and "sonde report" in done.stderr
        assert not done.stdout
    # ncurses leaks when it fails.
    terminal.run("TERM=unheard-of ASAN_OPTIONS=detect_leaks=0 sonde browse")
    terminal.see("'unheard-of' is unknown", "status 1")
