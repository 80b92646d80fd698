/* A trial of an innermost loop: its integer arithmetic is run for a few turns, to see how its addresses move.
 *
 * What is not known, such as the heap, gets made-up values, and so the trial is run twice with different ones. Only a
 * figure on which both runs agree is known. Branches within the loop are taken at random, and exits never. */
#pragma once
#include "base/isa/loop_body.h"

/* A thread that is about to run the instruction at `address`. */
typedef struct {
    uint64_t address;
    uint64_t bias; /* What is added to the graph's addresses where the code runs. */
    const uint64_t *registers;
    unsigned register_count;
    /* The word of its stack at that address, if that is known. May be NULL. */
    bool (*read)(void *context, uint64_t address, uint64_t *word);
    void *context;
} LoopMoment;

/* A number that changes by the same amount in each turn. */
typedef struct {
    bool has_step, has_start;
    int64_t step;
    uint64_t start; /* In the first turn. Without `has_start`, it still tells how far apart two accesses may be. */
} Progression;

typedef struct {
    Progression *addresses;               /* By position in the body's `flows`. */
    Progression *tests;                   /* Likewise: what a branch that can leave the loop holds against zero. */
    Progression registers[ISA_REGISTERS]; /* At the loop's header. */
} LoopTrial;

/* `body` must have `flows`. With a `moment` that is NULL or outside the loop, the trial has the code alone to go by. */
LoopTrial *loop_trial_run(const LoopBody *body, const LoopMoment *moment);
void loop_trial_destroy(LoopTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopTrial, loop_trial_destroy)
