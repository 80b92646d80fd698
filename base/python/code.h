/* The description of a code object, which is copied as it is. gpprof decodes its text and lines. */
#pragma once
#include "base/python/stack.h"

enum { PYTHON_CODE_NAME, PYTHON_CODE_FILE, PYTHON_CODE_LINES, PYTHON_CODE_PARTS };

/* It stands until another description has the same address. */
typedef struct {
    uint64_t address;
    uint32_t first_line;
    uint16_t sizes[PYTHON_CODE_PARTS]; /* In bytes. A line table that is too long is left out. */
    uint8_t widths[PYTHON_CODE_LINES]; /* Of the name's and the file's code points: 1, 2 or 4 bytes. */
    uint32_t padding;
    uint8_t parts[]; /* One after another, and then padded to a multiple of 8 bytes. */
} PythonCode;

static inline size_t python_code_bytes(const PythonCode *code)
{
    return (sizeof *code + code->sizes[0] + code->sizes[1] + code->sizes[2] + 7) / 8 * 8;
}

/* Whether the reader has the description of the code object that is now at that address. */
typedef bool PythonCodeTest(uint64_t address);

/* Appends the descriptions that `stack` needs, and returns the size of the whole record, which may take `capacity`
 * bytes, a multiple of 8. `is_known` may be NULL. The stack loses its frames if one has no code object, and is cut
 * where the room ends. */
size_t python_stack_describe(const PythonInterpreter *python, PythonMemory *memory, PythonCodeTest *is_known,
                             PythonStack *stack, size_t capacity);

/* 1 if the code object has that ASCII name, 0 if it has another, and -1 if there is no code object. */
int python_code_has_name(const PythonInterpreter *python, PythonMemory *memory, uint64_t address, const char *name);
