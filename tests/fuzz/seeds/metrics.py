"""Tables of metrics and lists of events, from the names that `sonde info` gives."""

import json

EVENT_LISTS = [
    "{cycles,instructions}:u,PAPI_L1_DCM;faults:uk cs:k",
    "r01c2,R0xFFFFFFFFFFFFFFFF:u",
    "msr/tsc/,software/config=2/u,cpu/event=0x3c,umask=1,inv/k,uprobe/retprobe,ref_ctr_offset=9/",
    "RETIRED_INSTRUCTIONS:u=1:k=0,perf::CYCLES:period=3,INST_RETIRED.ANY_P",
]
OWN_METRICS = ('\ufeff# Mine\r\npages [MB] = faults * 4096 / 1e6  # touched\r\n\r\n'
               'odd.one = abs(-(user-time - "msr/tsc/") / (cpus * .5e-3 + cycles:u))\n'
               'busy[%]=100*cpu-time/wall-time\n')


def generate(sonde, out):
    sheet = json.loads(sonde.run("info", "--format", "json").stdout)
    names = [event["name"] for event in sheet["events"]]
    metrics = [f"{metric['name']} = {metric['formula']}\n" for metric in sheet["metrics"]]
    texts = [*EVENT_LISTS, OWN_METRICS, *metrics, "".join(metrics),
             *(",".join(names[i:i + 8]) for i in range(0, len(names), 8))]
    for number, text in enumerate(texts):
        (out / str(number)).write_text(text)
