"""PerfSuite's own files in psprocess and sonde report, and our export of that format."""

import re
import shutil
from xml.etree import ElementTree

import pytest
from faults import failing_allocations
from harness import SANITIZED, public_data
from perfsuite_files import (COUNTS, MAPPED, METRICS, dotted, functions, mapped, metric,
                             raw_profile, samples_by, summary)


def write(user, text, name="in.xml"):
    (user.dir / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def test_the_published_report_has_four_ranks(sonde):
    shutil.copyfile(public_data("eclipse-ptp/mhpr.xml"), sonde.dir / "mhpr.xml")
    ranks = sonde.report("--by", "rank", "mhpr.xml")["rows"]
    assert [row["self_samples"] for row in ranks] == [61, 58, 58, 58]
    for rank in range(4):
        assert sonde.rows("--rank", rank, "mhpr.xml")["calc_pi"]["self_samples"] == 56
    texts = sonde.command("psprocess", "mhpr.xml").stdout.split("Summary Report")[1:]
    assert [sum(summary(text, "Module").values()) for text in texts] == [61, 58, 58, 58]
    assert [summary(text, "Function")["calc_pi"] for text in texts] == [56] * 4
    exported = ElementTree.fromstring(sonde.run("export", "-f", "perfsuite", "mhpr.xml").stdout)
    original = ElementTree.parse(sonde.dir / "mhpr.xml").getroot()
    for level in "module", "file", "function":
        assert [samples_by(level, one) for one in exported] == [
            samples_by(level, one) for one in original]


def test_the_counting_report_has_its_layout_and_metrics(sonde):
    text = sonde.command("psprocess", write(sonde, COUNTS)).stdout
    assert f"    1 {'Total cycles':.<58}{'4,000,000,000':>16}\n" in text
    assert " 1: PAPI_TOT_CYC     2: PAPI_TOT_INS " in text
    assert dotted(text).items() >= {
        "Multiplexed": "yes", "Graduated instructions per cycle": "1.500",
        "MIPS (cycles)": "3000.000", "MIPS (wall clock)": "1500.000",
        "Bandwidth used to level 1 cache (MB/s)": "32.000", "% CPU utilization": "50.000"}.items()
    assert "MFLOPS" not in text and "Node CPUs" in text
    assert "Node CPUs" not in sonde.command("psprocess", "-b", "in.xml").stdout
    assert re.search(r" 1\.50* +ipc", sonde.run("report", "in.xml").stdout)


def test_a_user_s_metrics_are_evaluated(sonde):
    write(sonde, METRICS, "m.xml")
    values = dotted(sonde.command("psprocess", "-m", "m.xml", write(sonde, COUNTS)).stdout)
    assert [values[name] for name in ("Gap", "Scaled", "Absent", "Undefined")] == [
        "2000000000.000", "-0.333", "unavailable", "unavailable"]
    write(sonde, f"<psmetrics>{metric('Bad', '<divide><cn>1</cn></divide>')}</psmetrics>", "m.xml")
    assert "m.xml:2: <divide>" in sonde.command("psprocess", "-m", "m.xml", "in.xml",
                                                status=1).stderr


def test_reports_combine_into_one_document(sonde):
    names = [write(sonde, COUNTS.replace(">7<", f">{pid}<"), f"{pid}.xml") for pid in (1, 2)]
    sonde.command("psprocess", "-c", "--glob", "?.xml", "-o", "all.xml",
                  env={"PSPROCESS_XML_INDENT": "1"})
    assert "\n <hwpcreport" in (sonde.dir / "all.xml").read_text()
    assert ElementTree.parse(sonde.dir / "all.xml").getroot().tag == "multihwpcreport"
    assert sonde.command("psprocess", "all.xml").stdout == sonde.command("psprocess", *names).stdout
    write(sonde, MAPPED)
    assert mapped(sonde, "in.xml").tag == "hwpcprofilereport"
    assert mapped(sonde, "in.xml", "in.xml").tag == "multihwpcprofilereport"
    assert "share a document" in sonde.command("psprocess", "-c", "in.xml", "1.xml",
                                               status=1).stderr
    sonde.command("psprocess", "-o", "in.xml", "in.xml", status=1)
    assert (sonde.dir / "in.xml").read_text() == MAPPED
    assert "--extract is not supported" in sonde.command("psprocess", "--extract", "all.xml",
                                                         status=2).stderr


def test_a_folder_stands_for_its_xml_files(sonde):
    (sonde.dir / "job").mkdir()
    assert "no .xml file" in sonde.command("psprocess", "job", status=1).stderr
    names = [write(sonde, COUNTS.replace(">7<", f">{pid}<"), f"job/a.{pid}.xml") for pid in (9, 10)]
    write(sonde, "other", "job/a.sonde")
    assert sonde.command("psprocess", "job").stdout == sonde.command("psprocess", *names).stdout


def test_a_mapped_profile_is_summarised_and_timed(sonde):
    text = sonde.command("psprocess", "-t", 20, write(sonde, MAPPED)).stdout
    assert "      30   30.00%   90.00%  sum<int>:größe.cc:4\n" in text
    assert summary(text, "Function") == {"sum<int>": 90}
    rows = sonde.rows("in.xml")
    assert {name: row["self"] for name, row in rows.items()} == {"sum<int>": 0.9, "[solver]": 0.1}


@pytest.mark.parametrize("saved", [
    MAPPED.encode("utf-8-sig"), MAPPED.replace("\n", "\r\n").encode(),
    MAPPED.replace("UTF-8", "UTF-16").encode("utf-16"),
    MAPPED.replace("UTF-8", "ISO-8859-1").encode("latin-1"), f"\n\n {MAPPED}\n\n".encode(),
    MAPPED.split("\n", 1)[1].encode(), re.sub(r">(\d+)<", r">\n  \1\n<", MAPPED).encode(),
    MAPPED.replace(">60<", "><![CDATA[6]]><!-- six -->&#48;<").encode(),
    re.sub(r"<(/?)(\w+)", lambda tag: f"<{tag[1]}ps:{tag[2].upper()}", MAPPED).encode(),
], ids=["bom", "crlf", "utf-16", "latin-1", "blank-lines", "undeclared", "spaced", "cdata", "case"])
def test_xml_reads_alike_however_it_was_saved(sonde, saved):
    clean, other = write(sonde, MAPPED), write(sonde, saved, "saved")
    assert sonde.command("psprocess", other).stdout == sonde.command("psprocess", clean).stdout
    assert sonde.report(other)["rows"] == sonde.report(clean)["rows"]


@pytest.mark.parametrize("text, line, cause", [
    (MAPPED.split("</file><file")[0], 14, "still open"),
    (MAPPED.replace(">60<", ">many<"), 13, "'many'"),
    (MAPPED.replace(">60<", ">18446744073709551615<"), 13, "too many"),
    (MAPPED.encode("latin-1"), 12, "UTF-8"),
    ('<?xml version="1.0"?>\n<svg/>', 2, "<svg>"),
    ("<multihwpcreport/>", 1, "no report"),
    ("<hwpcreport>" + "<a>" * 100, 1, "nested"),
    ('<!DOCTYPE a [\n<!ENTITY e SYSTEM "in.xml">]><hwpcreport>&e;</hwpcreport>', 2, "entities"),
    ('<!DOCTYPE a SYSTEM "a.dtd">\n<hwpcreport>&e;</hwpcreport>', 2, "entities"),
], ids=["cut", "word", "huge", "encoding", "other", "hollow", "deep", "entity", "undefined"])
def test_bad_xml_is_refused_with_file_and_line(sonde, text, line, cause):
    write(sonde, '<!ENTITY e "defined">', "a.dtd")
    for command in ["psprocess"], ["sonde", "report"]:
        done = sonde.command(*command, write(sonde, text), status=1)
        assert f"in.xml:{line}: " in done.stderr and cause in done.stderr


LINE = '<line lineno="3">60</line>'


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need more address space than the cap")
@pytest.mark.parametrize("text, cause", [
    (lambda: MAPPED.replace("sum", "x" * 2**20), "longer than 1 MB"),
    (lambda: MAPPED.replace("sum", "x" * 10**6).replace(LINE, LINE * 10**5), "names of all"),
    (lambda: f'<!DOCTYPE hwpcreport [<!ATTLIST a b CDATA "{"x" * 10**6}">]>'
             f'<hwpcreport>{"<a/>" * 10**5}</hwpcreport>', "MB of memory"),
    (lambda: MAPPED.replace("<hwpcprofile>", "<hwpcprofile/>" * 64 + "<hwpcprofile>"), "at most"),
], ids=["name", "repeated-name", "default-attribute", "profiles"])
def test_xml_that_would_swell_is_refused_within_1_gb(sonde, text, cause):
    done = sonde.command("prlimit", f"--as={2**30}", "psprocess", write(sonde, text()), status=1)
    assert cause in done.stderr


@pytest.mark.parametrize("text", [COUNTS, MAPPED], ids=["counts", "mapped"])
def test_psprocess_is_right_or_says_why_when_memory_runs_out(sonde, text):
    words = "-m", write(sonde, METRICS, "m.xml"), write(sonde, text)
    clean = sonde.command("psprocess", *words).stdout
    for done in failing_allocations(sonde, *words, program="psprocess", limit=10):
        if done.returncode:
            assert done.stderr.count("\n") == 1, done.fault
        else:
            assert done.stdout == clean, done.fault


def test_a_failed_write_leaves_the_earlier_output(sonde):
    sonde.command("psprocess", "-x", "-o", "out.xml", write(sonde, MAPPED))
    before = (sonde.dir / "out.xml").read_text()
    done = sonde.command("prlimit", "--fsize=100", "psprocess", "-o", "out.xml", "in.xml", status=1)
    assert "File too large" in done.stderr and (sonde.dir / "out.xml").read_text() == before


@pytest.mark.parametrize("flags, base, offset, reading", [
    (["-no-pie"], 0, 0x401000, "read as pc\n"),
    ([], 0x555555554000, 0x555555555000, "start of the code segment\n"),
    ([], 0x555555554000, 0x555555554000, "read as pc - offset\n")])
def test_foreign_addresses_are_read_in_the_way_that_fits(sonde, flags, base, offset, reading):
    program = sonde.compile("ps_work.c", *flags)
    address = {line.split()[-1]: int(line.split()[0], 16)
               for line in sonde.command("nm", "--defined-only", program).stdout.splitlines()}
    write(sonde, raw_profile(program, offset, {base + address["heavy"]: 7,
                                               base + address["light"]: 3}))
    assert functions(sonde, "in.xml") == {"heavy": 7, "light": 3}
    assert reading in sonde.command("psprocess", "in.xml").stderr
    assert sonde.rows("in.xml")["heavy"]["self"] == 7000


def test_an_export_reads_back_with_the_same_samples(sonde):
    profile = sonde.record(sonde.compile("ps_work.c", "-pthread"), "thread").profile
    sonde.run("export", "-f", "perfsuite", "-o", "out.xml", profile)
    root = ElementTree.parse(sonde.dir / "out.xml").getroot()
    assert root.tag == "multihwpcprofilereport"
    assert [one.findtext(".//thread") for one in root] == ["0", "1"]
    before, after = sonde.rows(profile), sonde.rows("out.xml")
    for name in "heavy", "light":
        assert after[name]["self_samples"] == before[name]["self_samples"]
        assert after[name]["self"] == pytest.approx(before[name]["self"], rel=0.001)


def test_static_functions_of_one_name_are_rows_of_their_own(sonde):
    sonde.source("spin.h")
    for name in "ab":
        (sonde.dir / f"{name}.c").write_text(f"""#include "spin.h"
            NOINLINE static void work(void) {{ SPIN(0.1); }}
            void {name}(void) {{ work(); }}""")
    (sonde.dir / "m.c").write_text("void a(void), b(void); int main(void) { a(); b(); }")
    sonde.command("gcc", "-O1", "-g", "a.c", "b.c", "m.c", "-o", "two")
    sonde.run("export", "-f", "perfsuite", "-o", "two.xml", sonde.record("./two").profile)
    text = sonde.command("psprocess", "two.xml").stdout
    assert "  work (a.c)\n" in text and "  work (b.c)\n" in text
