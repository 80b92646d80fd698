"""Usage: rows.py NAME... Runs each of these functions, which give a report's kinds of row, for 0.12 s of CPU time."""
import fractions
import gc
import importlib
import sys
import threading
import time
import zlib


class First:
    def __init__(self):
        self.squares = [i * i for i in range(3000)]  # SQUARES


class Second:
    def __init__(self):
        for _ in range(10000):
            pass


def key(item):
    return -item * item


def classes():
    First()
    Second()


def callback():
    sorted(range(5000), key=key)


def compress():
    zlib.compress(bytes(range(251)) * 2000)


def library():
    sum(map(fractions.Fraction, range(300)))  # LIBRARY


def imports():
    sys.modules.pop("argparse", None)
    importlib.import_module("argparse")


LASTING = []


def collect():
    LASTING.extend([] for _ in range(100000 - len(LASTING)))
    gc.collect()  # COLLECT


def contend():
    threads = [threading.Thread(target=repeat, args=(Second,)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def repeat(work):
    end = time.thread_time() + 0.12
    while time.thread_time() < end:
        work()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        contend() if name == "contend" else repeat(globals()[name])
