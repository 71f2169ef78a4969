"""Clicks through each pane of the page of `sonde view`."""

import random

import pytest

from loop_profiles import every_instruction
from page_cases import is_blue, is_red, job, selves, table
from synthetic import BLOCKED, BY_FRAME_POINTER, CUT_NO_TABLES, MS, Frame, Synthetic

browser = pytest.importorskip("browser", reason="python3-selenium is not installed")
Keys = browser.Keys


def test_it_opens_on_the_hottest_function(view, solver):
    page = view(solver)
    assert page.text("#command") == "./sim --fast"
    assert page.cells("#figures > div")[:2] == [["CPU time", "1.00 s"], ["Samples", "1,000"]]
    assert table(page)["solve"] == ["100 ms", "10.0%", "600 ms", "60.0%", "solve", "program"]
    assert page.text(".subject strong") == "dot"


def test_the_table_sorts_both_ways(view, solver):
    page = view(solver)
    assert list(table(page))[:4] == ["dot", "copy", "pack", "solve"]
    page.click("#function-heads button", "Total")
    assert list(table(page))[:3] == ["main", "solve", "dot"]
    page.click("#function-heads button", "Function")
    assert list(table(page)) == sorted(table(page))
    page.click("#function-heads button", "Function")
    assert list(table(page)) == sorted(table(page), reverse=True)


def test_a_click_zooms_and_back_undoes_it(view, solver):
    page = view(solver)
    assert page.tooltip(page.frame(2, 0.7)).startswith("read_input")
    page.frame(2, 0.3).click().perform()
    assert page.text("#flame-status") == "60.0% · 600 ms · solve"
    assert page.tooltip(page.frame(3, 0.75)).startswith("copy")
    assert "Self\n10.0% · 100 ms" in page.tooltip(page.frame(2, 0.95))
    page.wait(lambda: "zoom" in page.state)
    assert page.text(".subject strong") == "solve"
    page.driver.back()
    page.wait(lambda: page.text("#flame-status").endswith("All"))


def test_inverted_it_leads_from_a_function_to_its_callers(view, solver):
    page = view(solver)
    page.click("#views button", "Inverted")
    page.frame(1, 0.5).click().perform()
    assert page.text("#flame-status") == "30.0% · 300 ms · copy"
    page.frame(2, 0.8).click().perform()
    assert page.text("#flame-status") == "10.0% · 100 ms · solve"


def test_callers_callees_and_source_follow_the_chosen_function(view, solver):
    page = view(solver)
    page.click("#function-rows .row", "copy")
    assert page.cells(".callers .row") == [["200 ms", "20.0%", "read_input"],
                                           ["100 ms", "10.0%", "solve"]]
    page.click(".callers .row", "solve")
    assert page.cells(".callees .row") == [["400 ms", "40.0%", "dot", "inlined"],
                                           ["100 ms", "10.0%", "copy"]]
    lines = page.cells(".listing .line")
    assert lines[0] == ["9", "step(9);"]
    assert ["10.00%", "10.00%", "12", "step(12);"] in lines
    assert ["40.00%", "15", "step(15);"] in lines


def test_without_source_the_lines_are_still_listed(view, solver):
    page = view("--no-source", solver)
    page.click("#function-rows .row", "solve")
    assert [cells[-2] for cells in page.cells(".listing .line")] == ["12", "15", "17"]
    assert "left out" in page.text("#source-remarks")


def test_loops_are_marked_in_the_source(view, sonde):
    page = view(every_instruction(sonde, sonde.compile("loops.c", "-O3"), "scale"))
    page.click("#function-rows .row", "scale")
    marks = page.script("return [...document.querySelectorAll('.loop-mark')]"
                        ".map((mark) => [mark.textContent, mark.nextSibling.textContent])")
    assert [mark.split(":")[0] for mark, _ in marks] == ["loop 12-14", "loop 13-14"]
    assert "vector (128-bit)" in marks[1][0] and "// vector" in marks[1][1]


def test_search_counts_a_sample_once_and_narrows_the_table(view, solver):
    page = view(solver)
    coloured = page.colour("#flame", 0.9, 28)
    page.press("/", "^(SOLVE|copy)$")
    assert page.text("#matched") == "80.0%"
    assert list(table(page)) == ["copy", "solve"]
    assert page.colour("#flame", 0.9, 28) != coloured
    page.press(Keys.ENTER)
    assert page.text(".subject strong") == "copy"


def test_a_dragged_range_drives_the_rest_as_the_time_filter_would(view, solver, sonde):
    page = view(solver)
    page.drag("#tracks", 0.1, 0.55)
    rows = sonde.rows("--time", page.state["time"], "0.sonde")
    assert selves(page) == {name: f"{row['self'] * 1000:.0f} ms"
                            for name, row in rows.items() if row["self"]}
    assert 130 <= rows["dot"]["self_samples"] <= 150
    assert page.cells(".callers .row")[0][0] == selves(page)["dot"]
    samples = sum(row["self_samples"] for row in rows.values())
    assert page.text("#flame-status") == f"100% · {samples} ms · All"
    page.click(".chip", "Zoom timeline")
    assert page.state["window"] == page.state["time"]


def test_a_threads_name_selects_it(view, solver):
    page = view(solver)
    page.click(".lane", "packer")
    assert list(table(page)) == ["pack", "helper"]
    page.click(".chip", "packer")
    assert "main" in table(page)


def test_all_of_it_works_by_keyboard(view, solver):
    page = view(solver)
    page.press("g", Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert page.text("#flame-status") == "20.0% · 200 ms · read_input"
    page.press(Keys.BACKSPACE)
    assert page.text("#flame-status").endswith("main")
    page.press(Keys.ESCAPE, "f", Keys.HOME, Keys.DOWN)
    assert page.text(".subject strong") == "copy" and page.text("#flame-status").endswith("All")
    page.press("l", Keys.RIGHT, Keys.RIGHT)
    assert selves(page) == {"copy": "40.0 ms", "pack": "40.0 ms"}
    page.press("3")
    assert page.find("#quality-view").is_displayed()
    page.press("t", "?")
    assert page.state["theme"] == "dark" and page.find("#help").is_displayed()


def test_the_address_brings_back_the_same_view(view, solver):
    page = view(solver)
    light = page.find("body").value_of_css_property("background-color")
    page.find("#theme").click()
    page.drag("#tracks", 0.3, 0.9)
    page.click("#views button", "Inverted")
    page.frame(1, 0.1).click().perform()
    page.click("#function-heads button", "Total")
    page.press("/", "o")
    page.wait(lambda: "search" in page.state)
    seen = page.find("#app").text
    again = view(solver, **page.state)
    assert again.find("#app").text == seen
    assert again.find("body").value_of_css_property("background-color") != light


def test_nonsense_in_the_address_is_ignored(view, solver):
    page = view(solver, view="ranks", zoom="99999.x", function="-4", time="9-1", window="x",
                threads="7,,a", sort="nothing", show="blocked", side="before", theme="pink")
    assert page.text("#flame-status") == "100% · 1.00 s · All"


def test_blocked_time_is_apart_from_running_time(view):
    profile = (Synthetic().add("main;work", count=100)
               .add("main;wait", weight=300 * MS, state=BLOCKED, syscall="futex"))
    page = view(profile)
    assert page.cells("#figures > div")[:2] == [["Running", "100 ms"], ["Waiting", "300 ms"]]
    assert table(page)["main"][-2:] == ["100 ms", "300 ms"]
    assert is_blue(page.colour("#flame", 0.7, 28)) and is_red(page.colour("#flame", 0.8, 28))
    assert is_red(page.colour("#tracks", 0.1, 20)) and is_blue(page.colour("#tracks", 0.5, 20))
    page.click("#switches button", "Running")
    assert selves(page) == {"work": "100 ms"}
    assert selves(view(profile, time="0.15-0.2")) == {"[blocked: futex]": "50.0 ms"}


def test_inlined_inferred_and_cut_frames_are_marked_and_accounted_for(view):
    page = view(Synthetic(lost=7)
                .add([Frame("main", origin=BY_FRAME_POINTER), "asm_loop"], count=30)
                .add("main;small*", count=20)
                .add("orphan", count=25, end=CUT_NO_TABLES))
    assert "call was inferred" in page.tooltip(page.frame(2, 0.2))
    assert "Inlined into its caller" in page.tooltip(page.frame(2, 0.5))
    assert page.tooltip(page.frame(1, 0.9)).startswith("[cut: ")
    assert all(word in page.text("#legend") for word in ("inlined", "inferred", "cut stack"))
    page.click("#views button", "Quality")
    assert page.cells(".tile")[:2] == [
        ["Samples", "75", "7 lost"], ["Complete stacks", "66.7%", "40.0% with an inferred caller"]]
    assert page.cells(".note")


def test_recursion_counts_once_and_agrees_with_the_report(view, sonde):
    draw, profile = random.Random(5), Synthetic()
    for _ in range(150):
        frames = [f"{draw.choice('abcdef')}:{draw.randint(1, 3)}{'*' * (draw.random() < 0.3)}"
                  for _ in range(draw.randint(1, 12))]
        profile.add(["main", *frames], weight=draw.randint(3, 9) * MS, tid=draw.randint(1, 3))
    page = view(profile)
    rows = sonde.rows("0.sonde")
    for name in "abcdef":
        page.click("#function-rows .name[title='%s']" % name, name)
        amounts = [float(cell.split()[0]) for cell in table(page)[name][0:3:2]]
        assert amounts == pytest.approx([rows[name]["self"] * 1000, rows[name]["total"] * 1000])
        for more in page.script("return document.querySelectorAll('.callers .row.faint')"):
            more.click()
        entering = [cells[0] for cells in page.cells(".callers .row") if "recursive" not in cells]
        assert sum(float(cell.split()[0]) for cell in entering) == amounts[1]


def test_a_very_deep_stack_scrolls_to_its_end(view):
    page = view(Synthetic().add(["main", *["descend"] * 3000, "bottom"]))

    def reaches_the_bottom():
        page.script("arguments[0].scrollTop = 1e6", page.find("#flame-scroll"))
        return page.find("#flame-space").size["height"] > 3002 * 19

    page.wait(reaches_the_bottom)
    assert table(page)["descend"][-3] == "100%"


def test_a_comparison_colours_change_and_not_noise(view, sonde):
    def run(slower, steady, **others):
        profile = Synthetic().add("main;slower", count=slower).add("main;steady", count=steady)
        for name, count in others.items():
            profile.add(f"main;{name}", count=count)
        return profile

    page = view("--base", run(500, 400, faster=600, removed=100), run(1000, 410, faster=200))
    slower, steady, faster = (page.colour("#flame", across, 47) for across in (0.5, 0.8, 0.98))
    assert is_red(slower) and is_blue(faster) and not is_red(steady) and not is_blue(steady)
    assert [cells[0] + cells[1] for cells in table(page).values()][:4] == [
        "+500 ms (+100%)", "−400 ms (−66.7%)", "−100 ms (gone)", "+10.0 ms (noise)"]
    page.click("#switches button", "before")
    assert page.tooltip(page.frame(2, 0.97)).startswith("removed")

    page = view("--base", run(100, 50), "--base", run(120, 50), run(300, 50), run(320, 50))
    assert page.cells("#figures > div")[:2] == [["Before", "160 ms"], ["After", "360 ms"]]


def test_hostile_names_and_source_stay_text(view, sonde):
    names = ["</script><script>window.hacked=1</script>", "<img src=x onerror=window.hacked=1>",
             "<!--<script>", "=a;\"b\"'c'\nd&amp;", b"bad\xff\xfe", "__proto__"]
    line = "</script><img src=//example.invalid/x>&lt;"
    source = sonde.dir / "<b>.c"
    source.write_bytes(line.encode() + b"\xff\n")
    profile = Synthetic(command=names[0])
    for name in names:
        profile.add([Frame(name, line=1, file=str(source), module=names[1])], name=names[1])
    page = view(profile)
    texts = [name if isinstance(name, str) else r"bad\xff\xfe" for name in names]
    assert sorted(table(page)) == sorted(texts)
    assert page.text("#command") == names[0] and names[1] in page.text(".lane")
    for i in range(len(names)):
        page.frame(1, (i + 0.5) / len(names)).perform()
        assert page.text("#tooltip strong") == sorted(texts)[i]
    assert page.text(".listing code") == line + r"\xff"
    assert page.script("return [window.hacked, document.querySelector('img, b')]") == [None, None]


def test_one_slow_rank_stands_out_among_more_ranks_than_pixels(view, sonde):
    ranks = (Synthetic(rank=rank, timeline=False).add("main;pack", count=50)
             .add("main;solve", count=900 if rank == 777 else 300) for rank in range(1500))
    page = view(job(sonde, *ranks), view="ranks")
    row = sonde.rows("job")["solve"]
    assert page.cells(".heat-row:not(.head)")[0] == [
        "solve", *(f"{row[key] * 1000:.0f} ms" for key in ("rank_min", "rank_mean", "rank_max")),
        str(row["rank_of_max"])]
    strip = ".heat-row:not(.head) canvas"
    red = [step for step in range(510, 526) if is_red(page.colour(strip, step / 1000, 5))]
    assert red and not is_red(page.colour(strip, 0.3, 5))
    page.drag(strip, 0.5, 0.53)
    first, end = map(int, page.state["ranks"].split("-"))
    page.point(strip, (777.5 - first) / (end - first), 5).perform()
    assert page.text("#tooltip strong") == "Rank 777"
    page.point(strip, (777.5 - first) / (end - first), 5).click().perform()
    assert selves(page) == {"solve": "900 ms", "pack": "50.0 ms"}


def test_profiles_without_times_or_samples_open(view):
    page = view(Synthetic(timeline=False).add("main", count=3, weight=2000, event="page-faults"))
    assert selves(page) == {"main": "6.00 k"}
    assert view(Synthetic()).text("#flame-status") == "No samples here"


def test_a_page_that_was_cut_short_says_so(view, sonde, solver):
    page, path = view(solver), sonde.dir / "page.html"
    path.write_bytes(path.read_bytes()[:-400])
    assert "damaged" in browser.Page(page.driver, path).text("#notice")
    page.complaints()  # which takes the error out of the log


def test_a_real_recording_shows_its_source(view, sonde):
    profile = sonde.record(sonde.compile("two_calls.c")).profile
    hottest = sonde.report(profile)["rows"][0]
    page = view(profile)
    assert page.text(".subject strong") == hottest["name"]
    shown = page.text(".hottest code")
    assert shown.strip() and shown in (sonde.dir / hottest["file"]).read_text()


def test_the_page_opens_with_the_summary(view):
    profile = Synthetic().add("main;solve", 600)
    profile.add("main;<b>save:21;fsync@libc.so.6", weight=400 * MS, state=BLOCKED, syscall="fsync")
    page = view(profile)
    assert page.script("return document.querySelector('#summary > div').clientHeight") > 12
    text = page.script("return document.getElementById('summary').innerText")
    assert text.startswith("The largest loss is I/O in <b>save (program.c:21): 400 ms of 1.00 s.")
    assert "60% computing" in text and "sync less often" in text


def test_waits_and_files_have_a_view_in_which_paths_stay_text(view):
    path = "/data/<img src=x onerror=alert(1)>"
    page = view(Synthetic().add("main;work", count=300)
                .wait("main;save:7", "fsync", 200 * MS, kind=2, name=path, count=4, longest=80 * MS)
                .wait("main;post:9", "futex", 100 * MS, kind=6, name="ledger", holder=100, flags=1),
                view="waits")
    assert page.script("return [...document.querySelectorAll('#waits-view tr:has(td)')]"
                       ".map(row => [...row.cells].map(cell => cell.innerText))") == [
        ["200 ms", "4", "80.0 ms", "fsync", path, "", "save", "program.c:7"],
        ["100 ms", "~1", "100 ms", "futex", "lock ledger", "program 100", "post", "program.c:9"],
        ["200 ms", "", "200 ms", "fsync", path, "save", "program.c:7"]]


def test_the_resident_size_follows_the_chosen_threads(view, solver):
    solver.add("main;wait", count=500, pid=200, tid=200)
    for ms, size, pid in (0, 10e6, 100), (100, 30e6, 200), (200, 5e6, 200), (300, 50e6, 100):
        solver.resident(ms, int(size), pid=pid)
    peak = "return document.getElementById('resident-peak').textContent"
    page = view(solver)
    assert page.script(peak) == "peak 55.0 MB"
    page.script("document.querySelector('.lane:last-child').click()")
    assert page.script(peak) == "peak 30.0 MB"


def test_runs_with_different_numbers_of_threads_get_no_verdict(view):
    two = Synthetic().add("main;solve", 600).add("main;solve", 600, tid=101)
    header = view("--base", Synthetic().add("main;solve", 1000), two).script(
        "return document.querySelector('header').innerText")
    assert "diff --scaling" in header and "+20" not in header
