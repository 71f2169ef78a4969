"""A process's own files in /proc, and the environments of launchers, a variable a line."""

ENVIRONMENTS = [
    "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=prterun-node@1",
    "PMIX_RANK=2 SLURM_PROCID=2 SLURM_NTASKS=8 SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_NODEID=0",
    "SONDE_RANK_VARIABLE=R SONDE_SIZE_VARIABLE=S SONDE_JOB_VARIABLE=J R=0 S=2 J=../job",
]
MARK = "7f00-8f00 r-xp 00000000 00:01 12 /memfd:sonde-mark:b:solve (deleted)\n"


def generate(sonde, out):
    for name in "stat", "status", "maps":
        (out / name).write_text(sonde.command("head", "-n", 12, f"/proc/self/{name}").stdout)
    (out / "mark").write_text(MARK)
    for number, variables in enumerate(ENVIRONMENTS):
        (out / f"environment-{number}").write_text(variables.replace(" ", "\n"))
