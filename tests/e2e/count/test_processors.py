"""Processors that this machine is not, made up by programs/count/fake_pmu.c."""

import json
import os

import pytest
from counting import near, totals
from recording import reasons

PMUS = "sys/bus/event_source/devices"
ARM_EVENTS = {"cpu_cycles": 0x11, "l1d_cache_refill": 0x03, "l2d_cache_refill": 0x17}


def x86(vendor, family, model):
    return {"proc/cpuinfo": f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"}


def arm(implementer, part):
    return {"proc/cpuinfo": f"processor\t: 0\nCPU implementer\t: {implementer:#x}\n"
                            f"CPU variant\t: 0x1\nCPU part\t: {part:#05x}\nCPU revision\t: 2\n"}


def arm_pmu(name="armv8_pmuv3_0", kind=8, cpus="0-4095"):
    return {f"{PMUS}/{name}/{file}": text for file, text in {
        "type": kind, "cpus": cpus, "format/event": "config:0-15",
        **{f"events/{event}": f"event={code:#06x}" for event, code in ARM_EVENTS.items()}}.items()}


def zen(family, model, release="6.1.0"):
    return x86("AuthenticAMD", family, model) | {"proc/sys/kernel/osrelease": release}


@pytest.fixture(scope="module")
def library(module_sonde):
    return module_sonde.compile("count/fake_pmu.c", "-D_GNU_SOURCE", "-shared", "-fPIC")


@pytest.fixture(scope="module")
def two_cpus(module_sonde):
    return module_sonde.compile("count/two_cpus.c", "-D_GNU_SOURCE")


@pytest.fixture
def cpus():
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < 2:
        pytest.skip("needs two CPUs")
    return allowed[:2]


class Machine:
    def __init__(self, sonde, library, files, cpus=None, **variables):
        self.sonde = sonde
        self.cpus = cpus or os.sched_getaffinity(0)
        self.env = {name: str(value) for name, value in variables.items()} | {
            "LD_PRELOAD": str(library),
            "ASAN_OPTIONS": sonde.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
        for name, text in files.items():
            (sonde.dir / "root" / name).parent.mkdir(parents=True, exist_ok=True)
            (sonde.dir / "root" / name).write_text(f"{text}\n")

    def run(self, *words, status=0):
        return self.sonde.run(*words, env=self.env, status=status,
                              preexec_fn=lambda: os.sched_setaffinity(0, self.cpus))

    def stat(self, *words):
        return json.loads(self.run("stat", "--domain", "user", "-f", "json", "-o", "-",
                                   *words).stdout)

    def opened(self):
        log = self.sonde.dir / "opened"
        return set(log.read_text().split()) if log.exists() else set()


@pytest.fixture
def hybrid(sonde, library, cpus):
    """Alder Lake, with one core of each kind."""
    files = x86("GenuineIntel", 6, 0x97)
    for name, kind, cpu in ("cpu_core", 4, cpus[0]), ("cpu_atom", 10, cpus[1]):
        files |= {f"{PMUS}/{name}/type": kind, f"{PMUS}/{name}/cpus": cpu,
                  f"{PMUS}/{name}/format/event": "config:0-7"}
    return Machine(sonde, library, files, cpus, CPU_OF_4=cpus[0], CPU_OF_10=cpus[1])


@pytest.mark.parametrize("files, event, codes, weight", [
    (zen(26, 2), "PAPI_FP_OPS", "4:f03", 1),
    (zen(25, 0x11), "PAPI_FP_OPS", "4:1f03", 1),
    (zen(25, 1), "PAPI_TLB_IM", "4:84 4:f85", 2),
    (zen(23, 0x31), "PAPI_BR_TKN", "4:c4 4:c2 4:d1", 1),
    (zen(23, 0x31), "stalled-cycles-frontend", "4:a9", 1),
    (zen(23, 1), "stalled-cycles-frontend", "0:7", 1),
    (x86("GenuineIntel", 6, 0xad), "PAPI_FP_OPS", "4:3c7 4:4c7 4:18c7 4:60c7 4:80c7", 31),
    (x86("GenuineIntel", 6, 0x8f), "PAPI_L1_DCM", "4:151", 1),
    (x86("GenuineIntel", 6, 0x57), "PAPI_L2_TCM", "4:412e", 1),
    (x86("Unheard of", 6, 0x8f), "PAPI_TOT_INS", "0:1", 1),
    (arm(0x41, 0xd40) | arm_pmu(), "PAPI_FP_OPS", "8:80c0 8:80c1", 2 + 1),
    (arm(0x46, 0x001) | arm_pmu(), "PAPI_DP_OPS", "8:80c6 8:80c7", 2 + 1),
    (arm(0x51, 0x123) | arm_pmu(), "PAPI_L1_DCM", "8:3", 1),
])
def test_each_processor_counts_with_its_own_events(sonde, library, files, event, codes, weight):
    machine = Machine(sonde, library, files, VECTOR_BYTES=32)
    rows = totals(machine.stat("-e", f"{event},page-faults", "true"))
    assert machine.opened() == set(codes.split())
    assert rows[event]["value"] == weight * rows["page-faults"]["value"] > 0


@pytest.mark.parametrize("files, event, reason", [
    (zen(23, 0x31, "5.4.0-150-generic"), "PAPI_FP_OPS", "needs Linux 5.6"),
    (zen(26, 0x50), "PAPI_FP_OPS", "knows no event"),
    (zen(25, 1), "PAPI_L3_TCM", "knows no event"),
    (zen(25, 1), "stalled-cycles-backend", "knows no event"),
    (x86("GenuineIntel", 6, 0x57), "PAPI_L3_TCM", "knows no event"),
    (x86("GenuineIntel", 19, 1), "PAPI_L1_DCM", "knows no event"),
    (arm(0x41, 0xd0c) | arm_pmu(), "PAPI_FP_OPS", "knows no event"),
    (arm(0x41, 0xd0c) | arm_pmu(), "PAPI_L1_TCM", "knows no event"),  # half of it is not listed
])
def test_nothing_close_stands_in(sonde, library, files, event, reason):
    row = totals(Machine(sonde, library, files).stat("-e", event, "true"))[event]
    assert row["value"] is None and reason in row["unavailable"]


def test_a_sum_cannot_be_sampled(sonde, library):
    machine = Machine(sonde, library, zen(25, 1))
    assert "a sum of several" in machine.run("record", "-e", "PAPI_TLB_IM", "true",
                                             status=125).stderr


def test_an_old_kernel_that_joins_counters_gives_mflops(sonde, library):
    machine = Machine(sonde, library, zen(23, 0x31, "4.18.0-553.el8"), JOINS_COUNTERS=1)
    assert totals(machine.stat("-M", "mflops", "true"))["mflops"]["value"] > 0


@pytest.mark.parametrize("watchdog", [0, 1])
def test_the_watchdog_is_named_when_a_group_never_runs(sonde, library, cpus, watchdog):
    machine = Machine(sonde, library, {"proc/sys/kernel/nmi_watchdog": watchdog}, cpus[:1],
                      CPU_OF_4=cpus[1])
    reason = totals(machine.stat("-e", "{cycles,branches}", "true"))["cycles"]["unavailable"]
    assert "never had its turn" in reason and ("nmi_watchdog=0" in reason) == watchdog


def test_info_names_an_arm_processor(sonde, library):
    machine = Machine(sonde, library, arm(0x41, 0xd4f) | arm_pmu())
    cpu = json.loads(machine.run("info", "-f", "json").stdout)["cpu"]
    assert [cpu[key] for key in ("vendor", "brand", "model", "stepping", "core_kinds")] == [
        "ARM", "Neoverse-V2", 0xd4f, 0x12, {}]
    assert ", 0 MHz" not in machine.run("info").stdout


def test_each_kind_of_arm_core_is_known_by_its_own_register(sonde, library, cpus):
    files = arm_pmu("armv9_big", 4, cpus[0]) | arm_pmu("armv9_little", 10, cpus[1]) | {
        f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1": midr
        for cpu, midr in zip(cpus, ["0x00000000410fd4f0", "0x00000000410fd460"])}
    machine = Machine(sonde, library, files, cpus, CPU_OF_4=cpus[0], CPU_OF_10=cpus[1])
    rows = totals(machine.stat("-e", "PAPI_L1_DCM,PAPI_FP_OPS", "true"))
    assert machine.opened() == {"4:3", "10:3"} and rows["PAPI_L1_DCM"]["value"] > 0
    assert rows["PAPI_FP_OPS"]["unavailable"].endswith(f"'taskset -c {cpus[0]}'")


def test_info_lists_the_kinds_of_core(hybrid, cpus):
    found = json.loads(hybrid.run("info", "-f", "json").stdout)
    assert found["cpu"]["core_kinds"] == {"cpu_core": str(cpus[0]), "cpu_atom": str(cpus[1])}


@pytest.mark.parametrize("by", ["total", "thread"])
def test_counts_are_of_every_kind_of_core(hybrid, two_cpus, cpus, by):
    result = hybrid.stat("--by", by, "-e", "{cycles,instructions,page-faults},r3c,PAPI_LST_INS,"
                         "cpu_core/cycles/,cpu_atom/event=1/", two_cpus, *cpus)
    rows = {row["name"]: row for row in result["rows"] if row["scope"] == by}
    expected = {"cycles": 8000, "instructions": 8000, "page-faults": 8000, "r3c": 8000,
                "PAPI_LST_INS": 16000, "cpu_core/cycles/": 6000, "cpu_atom/event=1/": 2000}
    for name, value in expected.items():
        assert (rows[name]["value"], rows[name]["counted_share"]) == (near(value, 500), 1), name
    assert {"0:400000001", "0:a00000001", "4:3c", "10:3c"} <= hybrid.opened()


@pytest.mark.parametrize("event", ["L1-dcache-load-misses", "PAPI_L1_DCM"])
def test_what_one_kind_lacks_is_counted_only_if_the_program_stays_off_it(hybrid, two_cpus, cpus,
                                                                         event):
    row = totals(hybrid.stat("-e", event, "true"))[event]
    assert row["value"] is None and f"taskset -c {cpus[0]}" in row["unavailable"]
    hybrid.cpus = cpus[:1]
    row = totals(hybrid.stat("-e", event, two_cpus, cpus[0], cpus[0]))[event]
    assert row["value"] == near(8000)


@pytest.mark.parametrize("event, second, is_noted", [
    ("cycles", 2000, False), ("cpu_core/cycles/", 0, False), ("PAPI_L1_DCM", 0, True)])
def test_samples_are_of_every_kind_that_has_the_event(sonde, hybrid, two_cpus, cpus, event, second,
                                                      is_noted):
    hybrid.run("record", "-o", "p.sonde", "-e", f"{event}:u".replace("/:", "/"), "-c", "500",
               two_cpus, *cpus)
    report = sonde.report("p.sonde")
    counts = {row["name"]: row["total"] for row in report["rows"]}
    assert counts["on_first"] == pytest.approx(6000, abs=1000)
    assert counts.get("on_second", 0) == pytest.approx(second, abs=second / 2)
    assert ("event-on-some-cores" in reasons(report)) == is_noted
