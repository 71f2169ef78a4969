"""Reads and writes PerfSuite's files, independently of Sonde."""

import collections
import re
from xml.etree import ElementTree

RUN = """<date>Wed Apr  7 09:05:01 2021</date><hostname>node1</hostname>
<domainname>(none)</domainname><pid>{pid}</pid><command>solver</command>
<wallclock units="ticks">8000000000</wallclock>
<cputime units="seconds"><usertime>1.5</usertime><systemtime>0.25</systemtime></cputime>
<machineinfo><cpucount>4</cpucount><cpuinfo><vendor>Intel</vendor><revision>4</revision>
<clockspeed units="MHz">2000.000</clockspeed><cacheinfo><levels>1</levels>
<cache type="data" level="1"><size units="KB">32</size><linesize units="B">64</linesize>
<associativity type="set"/></cache></cacheinfo><tlbinfo/></cpuinfo></machineinfo>
"""
COUNTS = f"""<?xml version="1.0" encoding="UTF-8"?>
<hwpcreport version="1.0">{RUN.format(pid=7)}<hwpceventdata class="PAPI" multiplexed="yes">
<hwpcevent type="preset" name="PAPI_TOT_CYC" derived="no">4000000000</hwpcevent>
<hwpcevent type="preset" name="PAPI_TOT_INS" derived="no">6000000000</hwpcevent>
<hwpcevent type="preset" name="PAPI_L1_DCM" derived="no">1000000</hwpcevent>
</hwpceventdata></hwpcreport>
"""
MAPPED = f"""<?xml version="1.0" encoding="UTF-8"?>
<hwpcprofilereport version="0.1"><executioninfo>{RUN.format(pid=8)}</executioninfo>
<hwpcprofile><hwpcevent class="itimer" name="ITIMER_PROF" domain="user"/><period>10000</period>
<totalsamples>100</totalsamples><module name="/home/solver"><file name="größe.cc">
<function name="sum&lt;int&gt;"><line lineno="3">60</line><line lineno="4">30</line></function>
</file><file name="??"><function name="??"><line lineno="0">10</line></function></file>
</module></hwpcprofile></hwpcprofilereport>
"""


def metric(name, expression):
    return (f'<metric namespace="x"><name>m</name><description lang="en_US">{name}'
            f"</description>\n<definition><apply>{expression}</apply></definition></metric>")


METRICS = "<psmetrics>" + "".join([
    metric("Gap", "<abs><minus><ci>PAPI_TOT_CYC</ci><ci>papi_tot_ins</ci></minus></abs>"),
    metric("Scaled", "<divide><times><ci>MHz</ci><cn>-1e-3</cn></times>"
                     "<plus><ci>wallsecs</ci><ci>cpusecs</ci></plus></divide>"),
    metric("Absent", "<plus><ci>PAPI_FP_OPS</ci><cn>1</cn></plus>"),
    metric("Undefined", "<divide><cn>1</cn><cn>0</cn></divide>")]) + "</psmetrics>"


def raw_profile(module, offset, samples):
    rows = "".join(f'<sample pc="{pc:x}">{count}</sample>' for pc, count in samples.items())
    return f"""<hwpcreport version="1.0" mode="profile">{RUN.format(pid=9)}
<hwpcprofiledata class="PAPI"><profileinfo><profileevent name="PAPI_TOT_CYC">
<threshold>1000</threshold></profileevent></profileinfo>
<totalsamples>{sum(samples.values())}</totalsamples>
<module file="{module}" offset="{offset:x}"><samples>{rows}</samples></module>
<module file="/lib/unsampled.so" offset="1000"><samples/></module></hwpcprofiledata></hwpcreport>"""


def profile_config(user, event, threshold, kind="PAPI"):
    (user.dir / "config.in").write_text(
        f'<ps_hwpc_profile class="{kind}">\n'
        f'  <ps_hwpc_event name="{event}" threshold="{threshold}"/>\n</ps_hwpc_profile>\n')
    return "config.in"


def counting_config(user, *events):
    lines = "".join(f'  <ps_hwpc_event name="{event}"/>\n' for event in events)
    (user.dir / "config.in").write_text(
        f'<ps_hwpc_eventlist class="PAPI">\n{lines}</ps_hwpc_eventlist>\n')
    return "config.in"


def reports(user, pattern="*.xml"):
    return sorted(user.dir.glob(pattern))


def counts(path):
    return {event.get("name"): int(event.text)
            for event in ElementTree.parse(path).iter("hwpcevent")}


def samples_by(level, mapped):
    """Samples by the name of each module, file or function under an element."""
    found = collections.Counter()
    for element in mapped.iter(level):
        found[element.get("name")] += sum(int(line.text) for line in element.iter("line"))
    return found


def mapped(user, *arguments, **options):
    return ElementTree.fromstring(user.command("psprocess", "-x", *arguments, **options).stdout)


def functions(user, *arguments, **options):
    return samples_by("function", mapped(user, *arguments, **options))


def summary(text, title):
    """The samples by name in one of psprocess's tables."""
    table = text.split(f"\n{title} Summary\n")[1].split("\n\n")[0]
    return {name: int(samples)
            for samples, name in re.findall(r"^ *(\d+) +[\d.]+% +[\d.]+%  (.*)$", table, re.M)}


def dotted(text):
    """The values by label in psprocess's counting report."""
    return dict(re.findall(r"^(?: *\d+ )?(\S.*?)\.{3,} +(\S+)$", text, re.M))


def build_plugin(user):
    """libplugin.so, which needs libhelper.so."""
    user.compile("ps_work.c", "-shared", "-fPIC", "-DHELPER", output="libhelper.so")
    user.compile("ps_work.c", "-shared", "-fPIC", "-DPLUGIN", "-L.", "-lhelper",
                 "-Wl,-rpath,$ORIGIN", output="libplugin.so")
