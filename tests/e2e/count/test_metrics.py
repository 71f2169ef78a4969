"""Scaling and formulas, on stored counts such as a machine with a PMU gives."""

import pytest
from counting import stat, store_counts, totals

SECOND = 10**9
COUNTS = {"wall-time": 2 * SECOND, "cpu-time": 6 * SECOND, "task-clock": 6 * SECOND,
          "PAPI_TOT_CYC": 12 * SECOND, "instructions": (6 * SECOND, 400, 100),
          "cache-references": 4000000, "cache-misses": 1000000, "PAPI_FP_OPS": 5 * SECOND,
          "branches": "the processor lacks it", "branch-misses": 7,
          "LLC-loads": (0, 400, 0), "LLC-load-misses": 5, "L1-dcache-loads": 0,
          "dTLB-load-misses": 0}


@pytest.fixture
def stored(sonde):
    return store_counts(sonde.dir / "c.sonde", COUNTS, facts=[("cache-line-bytes", "128")])


def test_a_multiplexed_count_is_scaled_and_says_so(sonde, stored):
    row = totals(sonde.report())["instructions"]
    assert (row["value"], row["raw"], row["counted_share"]) == (24 * SECOND, 6 * SECOND, 0.25)
    assert "scaled from 6,000,000,000 in 25.0% of the time" in sonde.run("report").stdout


def test_built_in_formulas(sonde, stored):
    rows = totals(sonde.report())
    expected = {"utilisation": 3, "ipc": 2, "frequency": 2, "mips": 12000, "mflops": 2500,
                "cache-miss-ratio": 0.25, "cache-miss-bandwidth": 64}
    assert {name: rows[name]["value"] for name in expected} == expected
    assert rows["ipc"]["counted_share"] == 0.25 and "l1d-miss-ratio" not in rows


@pytest.mark.parametrize("name, reason", [
    ("branches", "the processor lacks it"),
    ("branch-miss-ratio", "it needs branches: the processor lacks it"),
    ("LLC-loads", "never had its turn"),
    ("llc-miss-ratio", "never had its turn"),
    ("dtlb-miss-ratio", "divides by zero"),
])
def test_what_is_unknown_is_never_a_number(sonde, stored, name, reason):
    row = totals(sonde.report())[name]
    assert row["value"] is None and row["raw"] is None and reason in row["unavailable"]


def test_formulas_hold_where_generic_events_mean_something_else(sonde):
    # AMD's dTLB-loads have missed once, and newer Intel's L1-dcache-load-misses lack stores.
    store_counts(sonde.dir / "c.sonde", {
        "wall-time": SECOND, "L1-dcache-loads": 1000, "dTLB-loads": 10, "dTLB-load-misses": 5,
        "L1-dcache-load-misses": 1, "PAPI_L1_DCM": 10**6}, facts=[("cache-line-bytes", "64")])
    rows = totals(sonde.report())
    assert (rows["dtlb-miss-ratio"]["value"], rows["l1d-bandwidth"]["value"]) == (0.005, 64)


def test_domains_are_not_mixed_unless_a_user_says_so(sonde):
    store_counts(sonde.dir / "c.sonde", {"instructions:user": 8, "cycles:kernel": 2})
    (sonde.dir / "own").write_text("odd = instructions:u / cycles:k\nall = cycles:uk\n")
    rows = totals(sonde.report("--metrics", "own"))
    assert "different domains" in rows["ipc"]["unavailable"] and rows["odd"]["value"] == 4
    assert "cycles:uk, which was not counted" in rows["all"]["unavailable"]


def test_spread_is_the_standard_deviation_and_metrics_have_their_own(sonde):
    store_counts(sonde.dir / "c.sonde", *({"instructions": 60, "cycles": n} for n in (10, 20, 30)))
    rows = totals(sonde.report())
    assert (rows["cycles"]["value"], rows["cycles"]["stddev"]) == (20, 10)
    assert rows["ipc"]["value"] == pytest.approx(11 / 3)
    assert "+-50.0%" in sonde.run("report").stdout


@pytest.mark.parametrize("text", [
    "hits [%] = 100 * (1 - cache-misses / cache-references)  # in the outer cache\n",
    "\ufeff# Our metrics\r\n\r\n  hits[ % ]=100*(1-CACHE-MISSES/cache-references)\r\n",
    "hits\u00a0[%]\u00a0=\u00a075",
    "hits = 1\r\nHITS = 2\nhits\t[%] = abs(-75)",
])
def test_a_metrics_file_as_people_save_it(sonde, stored, text):
    (sonde.dir / "own").write_bytes(text.encode())
    row = totals(sonde.report("--metrics", "own"))["hits"]
    assert (row["value"], row["unit"]) == (75, "%")


def test_the_users_own_table_is_always_read(sonde):
    table = sonde.dir / "home/.config/sonde/metrics"
    table.parent.mkdir(parents=True)
    table.write_text("twice = 2 * minor-faults\nelsewhere = SOME_OTHER_CPUS_EVENT\n")
    assert "twice" not in totals(stat(sonde, "true"))
    rows = totals(stat(sonde, "-M", "twice", "true"))
    assert rows["twice"]["value"] == 2 * rows["minor-faults"]["value"] > 0


@pytest.mark.parametrize("line, message", [
    ("a = cycles +", "at the end"),
    ("a = (cycles", "')'"),
    ("a = 1,5 * cycles", "expected an operator at ',5"),
    ("My metrics", "expected NAME = FORMULA"),
    ("a b = 1", "not 'a b'"),
    ("a = cylces", "the nearest: 'cycles'"),
    ("a = cycles-instructions", "a minus needs spaces"),
    ("a = " + "(" * 100 + "1" + ")" * 100, "fewer levels"),
    ("a = 1" + " + 1" * 2000, "longer than"),
    ("a\0 \0=\0", "UTF-8"),
], ids=range(10))
def test_a_bad_formula_is_refused_with_its_line(sonde, line, message):
    (sonde.dir / "own").write_text(f"good = 1\n\n{line}\n")
    error = sonde.run("stat", "--metrics", "own", "true", status=125).stderr
    assert "own:3: " in error and message in error


def test_names_from_a_strangers_file_stay_text(sonde):
    store_counts(sonde.dir / "c.sonde", {"=cmd\x1b[2J": 1, "b": "why\x1b[2J"},
                 facts=[("metric", "m [\x1b[2J] = 1")])
    for form in "text", "csv":
        assert "\x1b" not in sonde.run("report", "-f", form).stdout
    assert "\n\"'=cmd" in sonde.run("report", "-f", "csv").stdout
