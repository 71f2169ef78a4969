"""The page of `sonde view`, opened from a file in the browser that SONDE_BROWSER names."""

import os

import pytest

from harness import require
from page_cases import SOURCE
from synthetic import Frame, Synthetic


@pytest.fixture(scope="module")
def driver():
    from browser import start_chromium, start_firefox
    start, programs = {"chromium": (start_chromium, ["chromium", "chromedriver"]),
                       "firefox": (start_firefox, ["firefox-esr"])}[
                           os.environ.get("SONDE_BROWSER", "chromium")]
    for program in programs:
        require(program)
    browser = start()
    yield browser
    browser.quit()


@pytest.fixture
def view(sonde, driver):
    """Makes a page and opens it. It may log no error, and load nothing."""
    from browser import Page, resize
    pages = []

    def open_page(*arguments, size=(1440, 900), **state):
        words = [word.write(sonde.dir / f"{i}.sonde") if isinstance(word, Synthetic) else word
                 for i, word in enumerate(arguments)]
        sonde.run("view", "-o", "page.html", *words)
        resize(driver, *size)
        pages.append(Page(driver, sonde.dir / "page.html", **{"theme": "light", **state}))
        return pages[-1]

    yield open_page
    assert pages[-1].complaints() == []
    assert pages[-1].script("return performance.getEntriesByType('resource')") == []


@pytest.fixture
def solver(sonde):
    """One second in all: the main thread reads and then solves, beside a short-lived helper."""
    (sonde.dir / "solve.c").write_text(SOURCE)

    def solve(line):
        return Frame("solve", line, file=str(sonde.dir / "solve.c"), declared=10)

    return (Synthetic(command="./sim --fast")
            .add("main;read_input;copy", count=200)
            .add(["main", solve(12)], count=100)
            .add(["main", solve(15), "dot*"], count=400)
            .add(["main", solve(17), "copy"], count=100)
            .add("helper;pack", count=200, tid=101, name="packer"))
