/* What a program or library says of the Python interpreter in it. */
#pragma once
#include "base/python/interpreter.h"
#include "symbolizer/binary.h"

typedef struct {
    PythonSymbols symbols; /* Link-time addresses. */
    bool is_known;         /* As far as the file shows, it is a release whose stacks can be read. */
    /* The evaluator's code, and the part that a compiler has moved away as cold, if the file has that symbol. */
    struct {
        uint64_t start, size;
    } evaluator[2];
} InterpreterFile;

/* False if the binary has no interpreter of any kind. */
bool interpreter_file_read(const Binary *binary, InterpreterFile *file);

bool interpreter_file_evaluates_at(const InterpreterFile *file, uint64_t address);
