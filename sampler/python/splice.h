/* The Python frames of each sample, and their places in its native stack. Not thread-safe.
 *
 * A running thread's frames come from the host agent, since a later read would not be the sample's stack. Those of a
 * thread that is held or blocked are read here, from outside. Samples in an interpreter that get neither are counted
 * for a notice. */
#pragma once
#include "sampler/unwind/unwinder.h"
#include "symbolizer/python/calls.h"

typedef struct PythonSplicer PythonSplicer;

/* A program that gpprof has attached to has no agent, which the notice then says. */
PythonSplicer *python_splicer_create(ProfileBuilder *builder, Namer *namer, bool is_attached);

/* Gives the notices. */
void python_splicer_destroy(PythonSplicer *splicer);

void python_splicer_note_binary(PythonSplicer *splicer, const Binary *binary);

typedef struct {
    PythonCodes **codes; /* The process's, which is made when first needed. */
    const ProcessCode *process;
    uint32_t tid;
    bool is_still;
    bool is_of_event;
    const void *record; /* The agent's, or NULL. */
    size_t record_size;
} PythonSample;

/* Sets the `python` of `stack`, which is the sample's. With a NULL `stack`, only takes in the record. */
void python_splicer_splice(PythonSplicer *splicer, const PythonSample *sample, UnwoundStack *stack);
