"""Python programs whose stacks are known: cases.py MODE."""

import asyncio
import ctypes
import os
import queue
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(5000):
            pass


class Solver:
    def step(self):
        spin(0.015)  # three quarters
        spin(0.005)  # one quarter


def produce():
    for _ in range(40):
        yield Solver().step()


def delegate():
    yield from produce()


def generators():
    list(delegate())


async def leaf():
    await asyncio.sleep(0)
    spin(0.02)


async def serve():
    for _ in range(15):
        await leaf()


def coroutines():
    asyncio.run(serve())


class Größe:
    def __init__(self):
        測る()


def 測る():
    spin(0.3)


def names():
    for _ in range(100):
        Empty()
    Größe()


class Empty:
    def __init__(self):
        pass


def called_back():
    spin(0.01)


def callbacks():
    ctypes.CDLL("./libnative.so").call_back(ctypes.CFUNCTYPE(None)(called_back))


def untabled():
    spin(0.2)
    ctypes.CDLL("./libnative.so").lose_callers()


def in_thread():
    spin(0.3)


def asleep(event):
    event.wait()


def in_child():
    spin(0.3)


def tasks():
    if not os.fork():
        in_child()
        os._exit(0)
    event = threading.Event()
    sleeper = threading.Thread(target=asleep, args=[event])
    worker = threading.Thread(target=in_thread)
    sleeper.start()
    worker.start()
    worker.join()
    event.set()
    os.wait()


def left_leaf():
    return [0] * 20


def right_leaf():
    return [1] * 20


def left():
    return left_leaf()


def right():
    return right_leaf()


def twins():
    end = time.thread_time() + 0.5
    while time.thread_time() < end:
        for _ in range(1000):
            left()
            right()


def reuse():
    """Each pair of functions is made where the last one was freed."""
    for number in range(100, 160):
        space = {"spin": spin}
        exec(f"def inner_{number}(): spin(0.008)\ndef outer_{number}(): inner_{number}()", space)
        globals()[f"by_{number % 2}"](space[f"outer_{number}"])
        space.clear()


def by_0(function):
    function()


def by_1(function):
    function()


def descend(depth):
    return descend(depth - 1) if depth else spin(0.4)


def deep():
    sys.setrecursionlimit(4000)
    # Python 3.10 takes several C frames for each call.
    descend(2000 if sys.version_info >= (3, 11) else 200)


def reads():
    block = bytearray(4 << 20)
    end = time.thread_time() + 1
    with open("/dev/zero", "rb", buffering=0) as zeroes:
        while time.thread_time() < end:
            zeroes.readinto(block)


def take_turns(lock):
    for _ in range(10):
        with lock:  # contended
            time.sleep(0.01)


def await_news(wait):
    spin(0.02)
    wait()


def locks():
    event, plain, simple = threading.Event(), queue.Queue(), queue.SimpleQueue()
    with ThreadPoolExecutor(12) as pool:
        for wait in event.wait, plain.get, simple.get, int:
            pool.submit(await_news, wait)
        list(pool.map(take_turns, [threading.Lock()] * 4 + [threading.RLock()] * 4))
        event.set()
        plain.put(None)
        simple.put(None)


def rivals():
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(spin, [0.4] * 2))


def forever():
    print("ready", flush=True)
    while True:
        in_thread()


globals()[sys.argv[1]]()
