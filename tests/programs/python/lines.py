"""Prints, for lines.c, each code object of a large module with the line that the interpreter gives each instruction."""
import argparse
import dis
import sys


def lines_of(code):
    if hasattr(code, "co_lines"):
        return [line or 0 for start, end, line in code.co_lines() for _ in range(start, end, 2)]
    starts, lines = dict(dis.findlinestarts(code)), [code.co_firstlineno]
    for offset in range(0, len(code.co_code), 2):
        lines.append(starts.get(offset, lines[-1]))
    return lines[1:]


def show(code):
    table, lines = code.co_linetable if hasattr(code, "co_lines") else code.co_lnotab, lines_of(code)
    print(sys.version_info.minor, code.co_firstlineno, len(table), *table, len(lines), *lines)
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            show(constant)


with open(argparse.__file__, encoding="utf-8") as source:
    show(compile(source.read(), "argparse", "exec"))
