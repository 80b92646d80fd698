"""Usage: chains.py SECONDS. Alternates two chains of calls, of which some go through C, as fast as it can.

A stack with functions of both chains, or with a gap in one, is impossible."""
import sys
import time

CHAIN = """
def {0}6(x): return x + 1
def {0}5(x): return {0}6(x)
def {0}4(x): return max(map({0}5, (x,)))
def {0}3(x): return {0}4(x)
def {0}2(x): return {0}3(x)
def {0}1(x): return {0}2(x)
"""
chains = {}
exec(CHAIN.format("a") + CHAIN.format("b"), chains)


def run(seconds):
    first, second, end = chains["a1"], chains["b1"], time.thread_time() + seconds
    while time.thread_time() < end:
        for turn in range(2000):
            if first(turn) + second(turn) != 2 * turn + 2:
                sys.exit("a wrong result")


run(float(sys.argv[1]))
