"""A data job that no other suite uses: parses, groups and stores so many thousand orders."""

import csv
import datetime
import decimal
import io
import random
import sqlite3
import statistics
import sys
from collections import defaultdict


def one_thousand(dice: random.Random, database: sqlite3.Connection) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(
        (f"customer {dice.randrange(50)}", f"2020-{dice.randint(1, 12):02}-15", dice.random())
        for _ in range(1000))
    by_month = defaultdict(list)
    for customer, day, price in csv.reader(io.StringIO(text.getvalue())):
        month = datetime.datetime.strptime(day, "%Y-%m-%d").month
        by_month[customer, month].append(decimal.Decimal(price))
    database.executemany("insert into means values (?, ?, ?)",
                         ((*key, str(statistics.mean(found))) for key, found in by_month.items()))


def main() -> None:
    dice, database = random.Random(1), sqlite3.connect(":memory:")
    database.execute("create table means (customer, month, price)")
    for _ in range(int(sys.argv[1])):
        one_thousand(dice, database)


main()
