"""What --wall records of the objects of waits and of I/O."""

from recording import build, default_samplers, record


def program(sonde):
    return build(sonde, "wait_objects.c")


@default_samplers
def test_each_wait_has_its_object_and_a_mutex_its_holder(sonde, sampler):
    record(sonde, sampler, program(sonde), options=["--wall"])
    sites = sonde.report("--state", "blocked")["wait_sites"]
    found = {(site["name"], site["kind"], site["object"]): site for site in sites}
    assert found.keys() >= {
        ("take_lock", "lock", "ledger"), ("take_lock", "lock", "account+0x8"),
        ("await_news", "condition", "news"), ("read_one", "pipe", None),
        ("read_one", "socket", "Unix"), ("accept_one", "socket", "TCP"),
        ("lock_file", "file", str(sonde.dir.resolve() / "held\033[1m<b>.dat")),
        ("await_child", "child", None), ("hold_all", "timer", None), ("main", "thread", None)}
    held = [site for site in sites if site["name"] == "take_lock" and site["holder"]]
    assert [site["holder"]["name"] for site in held] == ["holder"] * 3
    assert sum(site["object"].startswith("0x") for site in held) == 1
    assert not found["await_news", "condition", "news"]["holder"]
    if found["take_lock", "lock", "ledger"]["count_is"] == "exact":
        assert found["take_lock", "lock", "ledger"]["count"] == 1


@default_samplers
def test_a_descriptor_that_is_reused_never_names_the_wrong_file(sonde, sampler):
    for writes in "2", "300":
        record(sonde, sampler, program(sonde), "reuse", writes, "0.5", options=["--wall"])
        for name in "first", "second":
            files = sonde.report("--focus", f"write_{name}").get("io", [])
            assert {file["object"] for file in files if file["syscall"] == "pwrite64"} <= {
                None, str(sonde.dir.resolve() / f"{name}.dat")}


def test_a_stopped_thread_tells_its_file(sonde):
    record(sonde, "stop", program(sonde), "reuse", "2", "0.5", options=["--wall"])
    assert {file["object"] for file in sonde.report()["io"] if file["running"]} >= {
        str(sonde.dir.resolve() / name) for name in ("first.dat", "second.dat")}


def test_no_path_is_kept_without_wall(sonde):
    record(sonde, "stop", program(sonde), "reuse", "2", "0.1")
    assert not {"io", "wait_sites"} & sonde.report().keys()
