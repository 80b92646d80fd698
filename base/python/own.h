/* For an agent: the interpreter in its own process, and which code objects it has described to gpprof. Thread-safe.
 *
 * A dead code object's address soon goes to another, with even the same pointers in it. So the code type's destructor
 * is wrapped, to forget the address. That is the only write to the interpreter. Each agent has its own copy of this
 * state, and must never be unloaded.
 *
 * To send a stack: python_stack_read with python_own_state, python_stack_describe with python_own_knows, send the
 * record, then python_own_note_sent for its frames' code. Records must reach gpprof in that order, across threads too.
 */
#pragma once
#include "base/python/code.h"

/* The address of a symbol, or NULL. */
typedef void *PythonLookup(void *context, const char *name);

/* Looks for an interpreter, unless there is one already, and returns python_own(). With a NULL `lookup`, it finds one
 * that was there when the agent was loaded, in the global scope. */
const PythonInterpreter *python_own_find(PythonLookup *lookup, void *context);

/* NULL unless a known release has been found. */
const PythonInterpreter *python_own(void);

/* For when the interpreter's library has been unloaded. */
void python_own_lose(void);

/* The calling thread's state, whether or not it holds the GIL; 0 if it has none. Pass a `memory` in a signal handler.
 */
uint64_t python_own_state(PythonMemory *memory);

typedef struct {
    PythonMemory memory;
    bool (*is_readable)(uintptr_t address);
} PythonGuard;

/* Reads the caller's own memory, and tests a page unless it is among `pages`, where those that pass are kept. They
 * begin as zeros, and `count` is a power of two, above 1. */
PythonGuard python_own_guard(bool (*is_readable)(uintptr_t address), uint64_t *pages, size_t count);

/* Call this while a frame still has that code. The digest is the caller's own, to be read back. */
void python_own_note_sent(uint64_t address, uint32_t digest);

bool python_own_knows(uint64_t address);

/* Its digest; -1 unless that code object has been sent. */
int64_t python_own_digest(uint64_t address);

/* For the child of a fork, of whose code gpprof knows nothing. */
void python_own_forget_sent(void);
