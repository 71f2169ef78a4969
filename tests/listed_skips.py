"""A pytest plugin, which `.ci/run` loads: a skip fails unless allowed_skips.txt has its reason."""

from pathlib import Path

import pytest

ALLOWED = Path(__file__).with_name("allowed_skips.txt").read_text().splitlines()


def fail_unless_listed(report):
    if report.skipped and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in ALLOWED:
            report.outcome = "failed"
            report.longrepr = f"skipped for a reason that allowed_skips.txt lacks: {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_unless_listed((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_unless_listed((yield).get_result())
