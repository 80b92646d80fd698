/* One process's records of Python stacks (base/python/stack.h), as frames of the profile. The program can write
 * anything in a record, and all of it is safe. Not thread-safe.
 *
 * The frames are in a module of kind MODULE_PYTHON, one for each function and line. In a stack, Python frames stand
 * just outside the call of the evaluator that runs them, so the innermost frame is always native:
 *
 *     main > ... > <module> > train > _PyEval_EvalFrameDefault > ... > list_sort > ... > key > _PyEval_EvalFrameDefault
 */
#pragma once
#include "base/python/stack.h"
#include "profile/builder.h"
#include "symbolizer/address_map.h"
#include "symbolizer/namer.h"

/* The anchor of the outermost calls of a stack that was cut before their evaluator's frame was reached. */
enum { PYTHON_ANCHOR_CUT_OFF = 1 };

typedef struct PythonCodes PythonCodes;

/* For one process, until it forks or executes. Memory follows the addresses that code objects have had. */
PythonCodes *python_codes_create(ProfileBuilder *builder, Namer *namer);
void python_codes_destroy(PythonCodes *codes);

typedef struct {
    ProfileId frame;
    uint64_t function; /* Equal for the frames of one function. */
    uint64_t anchor;   /* As in PythonFrame. */
    guint depth;       /* How many native frames are inside it, once places.h has placed it. */
} PythonCall;

/* Takes in a record's descriptions, so every record must come here, in order, even if its stack is not wanted. Unless
 * `calls` is NULL, replaces its contents with the stack's PythonCalls, innermost first. `record` is aligned, and `map`
 * is the process's. Returns whether the stack is whole. */
bool python_codes_read(PythonCodes *codes, const AddressMap *map, const void *record, size_t size, GArray *calls);
