"""`sonde record -e`, and `sonde record` as one rank of a job."""

import os

import pytest
from counting import needs_pmu, rank_variables, without_pmu
from recording import about, reasons, record


@pytest.fixture(scope="module")
def two_costs(module_sonde):
    return module_sonde.compile("count/two_costs.c")


def test_several_events_go_into_one_profile(anyone, two_costs):
    anyone.record(two_costs, options=["-e", "faults,task-clock"])
    timed = anyone.report()
    assert timed["event"] == "task-clock" and anyone.rows()["computes"]["total"] == about(0.3)
    assert timed["quality"]["sampled_seconds"] < timed["quality"]["cpu_seconds"] * 1.5
    faults = anyone.rows("--event", "page-faults")
    assert faults["main"]["total"] == about(40000)
    assert faults.get("computes", {"total": 0})["total"] < 4000


def test_a_period_counts_events(sonde, two_costs):
    sonde.record(two_costs, options=["-e", "page-faults:u", "-c", 97])
    assert (sonde.report()["event"], sonde.report()["unit"]) == ("page-faults", "events")
    rows = sonde.rows()
    assert rows["faults_much"]["total"] == about(30000, 0.1)
    assert rows["faults_little"]["total"] == about(10000, 0.2)


@needs_pmu
def test_hardware_events_are_sampled(sonde, two_costs):
    sonde.record(two_costs, options=["-e", "PAPI_TOT_CYC:u,instructions:u"])
    for event in "PAPI_TOT_CYC", "instructions":
        assert sonde.stacks("--event", event).share("main", "computes") > 0.8


@without_pmu
def test_an_unavailable_event_is_left_out_with_its_reason(sonde, two_costs):
    sonde.record(two_costs, options=["-e", "cycles,cpu-clock"])
    assert "event-unavailable" in reasons(sonde.report())
    alone = sonde.record("touch", "ran", options=["-e", "cycles"], status=125)
    assert "no hardware counters" in alone.stderr and not (sonde.dir / "ran").exists()


def test_without_perf_event_only_a_clock_is_sampled(sonde, two_costs):
    record(sonde, "denied", two_costs, options=["-e", "faults,task-clock"])
    assert sonde.report()["event"] == "task-clock"
    assert "event-unavailable" in reasons(sonde.report())


@pytest.mark.parametrize("options, message", [
    (["-e", "page-fault"], "the nearest: 'page-faults'"),
    (["-e", "faults", "--wall"], "--wall needs"),
    (["-e", "faults", "--sampler", "stop"], "only a clock"),
    (["-e", "faults:u,faults"], "twice"),
    (["--ranks", "first"], "--ranks takes numbers"),
])
def test_mistakes_are_found_before_the_command_runs(sonde, options, message):
    assert message in sonde.record("touch", "ran", options=options, status=125).stderr
    assert not (sonde.dir / "ran").exists()


def ranks_of(sonde, *operands):
    return sorted(name for name in sonde.rows("--by", "rank", *operands) if "no rank" not in name)


@pytest.mark.parametrize("options, folder", [([], "sonde-7"), (["-o", "out.sonde"], "out.sonde")])
def test_ranks_agree_on_a_folder_and_only_one_prints(sonde, two_costs, options, folder):
    said = [sonde.run("record", *options, two_costs, env=rank_variables(rank, 2)).stderr
            for rank in range(2)]
    assert said[0].endswith(f" {folder}/\n") and said[1] == ""
    assert ranks_of(sonde, folder) == ["rank 0", "rank 1"]
    sonde.run("record", "-o", folder, "true", env=rank_variables(0, 2, job="8"))
    assert sonde.run("report", folder, status=1).stderr


def test_ranks_that_are_not_wanted_just_run(sonde, two_costs):
    said = [sonde.run("record", "--ranks", "1", "sh", "-c", f"{two_costs}; exit 4", status=4,
                      env=rank_variables(rank, 3)).stderr for rank in range(3)]
    assert [bool(text) for text in said] == [False, True, False]
    assert ranks_of(sonde, "sonde-7") == ["rank 1"]
    assert "missing" not in sonde.run("report", "sonde-7").stdout
    assert "names none" in sonde.run("record", "--ranks", "9", "true",
                                     env=rank_variables(2, 3)).stderr


def test_a_job_of_one_rank_writes_a_plain_file(sonde):
    assert sonde.record("true", env=rank_variables(0, 1)).profile.is_file()


@pytest.mark.parametrize("variables, option", [
    ("PMI_RANK=$r PMI_SIZE=2", "--control-port"), ("PMI_ID=$r", "--control-port"),
    ("PMI_RANK=$r PMI_SIZE=2 I_MPI_HYDRA_UUID=$2", "--usize")])
def test_ranks_under_hydra_share_a_name_that_other_jobs_lack(sonde, variables, option):
    for port in 1, 2:
        sonde.command("sh", "-c", f"for r in 0 1; do {variables} sonde record true; done", "proxy",
                      option, f"node:{port}")
    assert [len(list(folder.iterdir())) for folder in sonde.dir.glob("sonde-*")] == [2, 2]


@pytest.mark.parametrize("has_terminal, variables, is_rank", [
    (True, "", False),
    (True, "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.5.0", False),
    (True, "PMI_RANK=0 PMI_SIZE=16 PMI_JOBID=5.0", False),
    (True, "PMI_RANK=0 PMI_SIZE=4 PMI_JOBID=5.0 MPI_LOCALRANKID=0", True),  # mpiexec in the shell
    (True, "exec", True),  # the task is no shell
    (False, "", True),  # srun in the shell
])
def test_the_shell_of_srun_pty_is_no_rank(sonde, has_terminal, variables, is_rank):
    task = f"export SLURM_TASK_PID=$$; {variables} sonde record -o out true; exit $?"
    main, terminal = os.openpty()
    with open(main), open(terminal):
        sonde.command("setsid", "--wait", *["--ctty"] * has_terminal, "sh", "-c", task,
                      stdin=terminal, env={
                          "SLURM_PROCID": "0", "SLURM_NTASKS": "16", "SLURM_JOB_ID": "5",
                          "SLURM_NODEID": "0", "SLURM_STEP_ID": "0", "SLURM_PTY_PORT": "4000"})
    assert (sonde.dir / "out").is_dir() == is_rank


@pytest.mark.parametrize("sampler", ["auto", "denied"])
def test_around_a_launcher_the_ranks_are_known(sonde, two_costs, sampler):
    launcher = f"for r in 0 1 2; do PMI_RANK=$r PMI_SIZE=3 {two_costs} & done; wait"
    record(sonde, sampler, "sh", "-c", launcher, options=["--ranks", "0,2"])
    assert ranks_of(sonde) == ["rank 0", "rank 2"]


def test_ranks_on_a_node_share_its_locked_memory(sonde):
    def ring_kb(neighbours):
        variables = rank_variables(0, 4) | {"OMPI_COMM_WORLD_LOCAL_SIZE": str(neighbours + 1)}
        said = sonde.command("prlimit", "--memlock=65536", sonde.path, "record", "-v", "true",
                             env=variables).stderr
        return int(said.split("rings of ")[1].split()[0])
    assert ring_kb(3) < ring_kb(0)
