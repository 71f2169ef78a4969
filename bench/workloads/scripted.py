"""Python programs for the suite on runtimes: scripted.py MODE."""

import asyncio
import importlib
import os
import sys
import time
from collections.abc import Callable

SECONDS = 3


def repeat(step: Callable[[], object]) -> None:
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        step()


def left_leaf() -> list[int]:
    return [0] * 50


def right_leaf() -> list[int]:
    return [1] * 50


def left() -> None:
    left_leaf()


def right() -> None:
    right_leaf()


def alternate() -> None:
    for _ in range(1000):
        left()
        right()


def twins() -> None:
    repeat(alternate)


def watch_clock() -> None:
    """Prints the share of its elapsed time that was taken from it, in gaps of its clock."""
    began = now = time.perf_counter_ns()
    own = 0
    while own < 1_000_000_000:
        before, now = now, time.perf_counter_ns()
        own += now - before if now - before < 2000 else 0
    print("taken", 1 - own / (now - began))


def deep() -> None:
    """Each of the 30 frames is another function, as in a real program."""
    space = {"level_30": watch_clock}
    for level in range(30):
        exec(f"def level_{level}(): level_{level + 1}()", space)
    space["level_0"]()


def numeric() -> None:
    numpy, linalg, optimize, signal = map(importlib.import_module, (
        "numpy", "scipy.linalg", "scipy.optimize", "scipy.signal"))
    matrix = numpy.random.default_rng(1).random((400, 400))
    repeat(lambda: (linalg.svd(matrix), numpy.sort(numpy.tile(matrix, 8)),
                    signal.fftconvolve(matrix, matrix),
                    optimize.minimize(optimize.rosen, numpy.zeros(8))))


def blas() -> None:
    matrix = importlib.import_module("numpy").ones((1000, 1000))
    repeat(lambda: matrix @ matrix)


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while line := await reader.readline():
        writer.write(repr(sorted(line.split())).encode() + b"\n")
        await writer.drain()


async def ask(port: int) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        writer.write(os.urandom(200).hex(" ").encode() + b"\n")
        await reader.readline()
    writer.close()


async def serve() -> None:
    listener = await asyncio.start_server(answer, "127.0.0.1", 0)
    await asyncio.gather(*(ask(listener.sockets[0].getsockname()[1]) for _ in range(20)))


def server() -> None:
    asyncio.run(serve())


def ranks() -> None:
    world = importlib.import_module("mpi4py.MPI").COMM_WORLD
    for _ in range(1500):
        world.allreduce(sum(i * i for i in range(20000 * (1 + world.rank))))


globals()[sys.argv[1]]()
