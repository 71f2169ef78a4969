"""Calls, containers, JSON, regular expressions, sorting and garbage collection."""

import json
import re
import sys
import time


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def one_round() -> int:
    records = json.loads(json.dumps([{"id": i * 7919 % 20000, "name": f"item-{i}"}
                                     for i in range(20000)]))
    records.sort(key=lambda record: record["id"])
    by_name = {re.sub(r"\d+", r"<\g<0>>", record["name"]): record for record in records}
    return fibonacci(24 + len(by_name) % 2)


until = time.monotonic() + float(sys.argv[1])
while time.monotonic() < until:
    one_round()
