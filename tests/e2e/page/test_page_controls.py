"""Finding one's way in the page: search, tracks, zoom, keys, history and sizes."""

import pytest

from page_cases import is_red, selves, table
from synthetic import BLOCKED, MS, Frame, Synthetic

Keys = pytest.importorskip("browser", reason="python3-selenium is not installed").Keys


def deep(depth):
    return [f"level{level}" for level in range(depth)]


def steps(page):
    """The addresses that the page adds to its history from now on."""
    page.script("""
        window.steps = [];
        for (const name of ["pushState", "replaceState"])
            history[name] = (...words) => {
                if (name === "replaceState") window.steps.pop();
                window.steps.push(words[2]);
                History.prototype[name].apply(history, words);
            };""")
    return lambda: [step.replace("&theme=light", "") for step in page.script("return window.steps")]


def test_a_pattern_that_is_part_of_a_name_means_that_name(view):
    profile = Synthetic()
    for name in ("V::operator()(int) const", "V::operator*(V const&) const", "solve()",
                 "V::operator|(V const&) const", "solve_all(int)", "V::operator[](int) const",
                 "stage2", "std::vector<int, std::allocator<int> >::push_back(int const&)"):
        profile.add(["main", Frame(name)], 10)
    page = view(profile)
    for pattern, count in {"operator()": 1, "operator*": 1, "operator|": 1, "solve()": 1,
                           "operator[]": 1, "^solve": 2, "stage[[:digit:]]": 1, "solve|stage": 3,
                           "vector::push_back": 1}.items():
        page.press("/", pattern, Keys.ENTER)
        assert (len(table(page)), page.text("#matched")) == (count, f"{12.5 * count}%"), pattern


def test_search_marks_the_way_to_each_place_and_steps_through_them(view):
    profile = Synthetic(timeline=False).add("main;wide", 40_000).add("main;idle", 20_000)
    profile.add("main;wide;a:1;malloc", 2).add("main;wide;a:2;malloc", 1)
    profile.add(["main", "tall", *deep(90)], 39_990).add(["main", "tall", *deep(90), "malloc"], 7)
    page = view(profile, search="malloc")
    assert page.seen("#place") == ["2 places"]
    assert [is_red(page.colour("#flame", across, 17)) for across in (0.001, 0.2, 0.401, 0.9)] == [
        True, False, True, False]
    page.press("n")
    assert page.text("#place") == "1 of 2 places"
    assert page.text("#flame-status").endswith("7.00 ms · malloc")
    top = page.script("return document.getElementById('flame-scroll').scrollTop")
    assert page.tooltip(page.frame(93 - top / 19, 0.5)).startswith("malloc")
    page.find("#next-place").click()
    assert page.text("#flame-status").endswith("3.00 ms · malloc")
    page.press("n", "N")
    assert page.text("#place") == "2 of 2 places"
    page.press("/", "nothing")
    assert page.seen("#place") == ["No match"]


def test_a_busy_thread_is_in_sight_among_many_short_processes(view):
    profile = Synthetic()
    for pid in range(1000, 1900):
        profile.add("tiny", pid=pid, tid=pid, name="true" if pid % 3 else "ls")
    page = view(profile.add("main;solve", 2000, pid=3000, tid=3000, name="solver"))
    assert page.seen(".lane .clip") == ["All threads", "solver", "true × 600", "ls × 300"]
    page.click(".lane", "ls")
    assert selves(page) == {"tiny": "300 ms"} and page.seen(".chip") == ["ls × 300"]
    page.click(".lane", "All threads")
    page.find("#track-group option[value=thread]").click()
    assert page.seen(".lane .clip")[:3] == ["All threads", "solver", "true"]
    assert len(page.cells(".lane")) == 902 and len(page.cells(".lane:not([tabindex='-1'])")) == 1
    page.click(".lane", "All threads")
    page.press(Keys.DOWN, Keys.ENTER)
    assert selves(page) == {"solve": "2.00 s"}
    page.find("#track-order option[value='in order']").click()
    assert page.seen(".lane .clip")[1] == "true"
    page.find("#track-filter").click()
    page.press("1899")
    assert [cells[:2] for cells in page.cells(".lane")[1:]] == [["ls", "1899"]]


def test_a_double_click_zooms_into_a_low_frame(view):
    page = view(Synthetic().add(deep(60), 20))
    row = int(page.box("#flame")["height"] / 19) - 1
    # By script, since a loaded machine can put too long between two real clicks.
    page.script("""
        const canvas = document.getElementById("flame"), { x, y } = canvas.getBoundingClientRect();
        for (const detail of [1, 2])
            canvas.dispatchEvent(new MouseEvent(
                "click", { detail, clientX: x + 50, clientY: y + arguments[0] }));""", row * 19 + 9)
    page.wait(lambda: "zoom" in page.state)
    assert page.text("#flame-status").endswith(f" level{row - 1}")


@pytest.mark.parametrize("selector, text", [("#views button", "Inverted"), (".lane", "other")])
def test_another_graph_opens_at_its_top(view, selector, text):
    page = view(Synthetic().add(deep(90), 20).add(deep(70), 20, tid=101, name="other"))
    page.script("document.getElementById('flame-scroll').scrollTop = 400")
    page.click(selector, text)
    assert page.tooltip(page.frame(0, 0.5)).startswith("All")


def test_the_chip_names_the_zoom_that_is_shown(view, solver):
    page = view(solver)
    page.frame(2, 0.3).click().perform()
    assert page.seen(".chip") == ["Zoomed to solve"]
    page.click(".lane", "packer")
    assert page.seen(".chip") == ["packer"]


def test_the_grey_strip_has_a_tooltip_which_back_removes(view):
    profile = Synthetic(timeline=False).add("main;large", 9000)
    for number in range(1000):
        profile.add(f"main;small{number}")
    page = view(profile)
    page.click("#function-rows .row", "small")
    assert page.tooltip(page.frame(2, 0.95)).startswith(
        "1,000 functions, too narrow to draw\n10.0% · 1.00 s")
    page.driver.back()
    page.wait(lambda: not page.find("#tooltip").is_displayed())


def test_slow_typing_and_a_run_of_arrows_are_one_step_each(view, solver):
    page = view(solver)
    history = steps(page)
    page.press("/")
    for text in "o", "op":
        page.press(text[-1])
        page.wait(lambda: page.state.get("search") == text)
    page.press(Keys.ESCAPE, "l")
    for _ in range(2):
        before = page.state.get("time")
        page.press(Keys.RIGHT)
        page.wait(lambda: page.state.get("time") != before)
    assert history() == ["#search=op", "#theme=light", f"#time={page.state['time']}"]


def test_help_has_the_keys_as_they_are_typed_and_none_acts_behind_it(view, solver):
    page = view(solver)
    page.press("?", "t", "2", "/")
    assert {"g", "l", "f", "t", "n", "N"} <= set(page.seen("#help kbd"))
    assert page.state == {"theme": "light"}


def test_an_end_of_the_range_can_be_dragged(view, solver):
    page = view(solver, time="0.201-0.401")
    page.drag("#tracks", 0.5, 0.75)
    first, last = map(float, page.state["time"].split("-"))
    assert (first, last) == (0.201, pytest.approx(0.6, abs=0.005))


def test_panes_and_columns_can_be_resized(view, solver):
    page = view(solver)
    for edge, pane, side in (("#timeline + .splitter", "#timeline", "height"),
                             ("#stage + .splitter", "#stage", "height"),
                             ("#lists + .splitter", "#lists", "width"),
                             ("#functions + .splitter", "#functions", "width"),
                             (".name .grip", "#function-rows .name", "width")):
        before = page.box(pane)[side]
        page.move(edge, *((60, 0) if side == "width" else (0, 60)))
        assert page.box(pane)[side] == pytest.approx(before + 60, abs=2), edge


@pytest.mark.parametrize("width", [1024, 700])
def test_names_chips_and_the_status_are_readable_in_a_narrow_window(view, width):
    def run(count):
        return (Synthetic().add("main;assemble_matrix", count).add("pack", 9, tid=101)
                .add("main;checkpoint", weight=300 * MS, state=BLOCKED, syscall="futex"))

    page = view("--base", run(100), run(300), size=(width, 1000))
    assert "assemble_matrix" in page.seen("#function-rows .clip")
    page = view(run(100), size=(width, 1000), time="0.05-0.3", threads="0", search="matrix")
    page.press("n")
    assert "assemble_matrix" in page.seen("#function-rows .clip")
    assert page.seen(".chip .clip") == [
        "Zoom timeline to range", "0.05 s to 0.3 s", "program", "Zoomed to assemble_matrix"]
    assert page.seen("#flame-status") == ["20.3% · 51.0 ms · assemble_matrix"]
    assert page.script("return document.documentElement.scrollWidth <= innerWidth")
