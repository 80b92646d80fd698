/* The stack pages that lie past samples' copies, as they were at a few recent moments. A sample is handled only after
 * it was taken, so a page is watched from when it is first needed: then later samples have a look on either side.
 * Not thread-safe. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* How far apart looks are while callers change. */
enum { CLOSE_LOOKS_NS = 200000 };

typedef struct StackLooks StackLooks;

StackLooks *stack_looks_create(void);
void stack_looks_destroy(StackLooks *looks);

/* Looks at the pages that were lately needed, unless that would take too much of the time. */
void stack_looks_take(StackLooks *looks);

/* When that is next of use; 0 if it is not. */
uint64_t stack_looks_due_ns(const StackLooks *looks);

/* Asks for close looks for a while. */
void stack_looks_hurry(StackLooks *looks);

/* A thread's stack at the last look before a moment, or at the first after it. */
typedef struct StackView {
    StackLooks *looks;
    uint32_t pid, tid;
    uint64_t moment_ns;
    bool is_before;

    /* Of the words that have been read: */
    uint64_t before_ns, after_ns; /* How far from the moment the furthest look on each side was. */
    bool differs;                 /* One was not the same on both sides, or not seen on both. */
} StackView;

/* `address` is aligned. */
bool stack_view_read(StackView *view, uint64_t address, uint64_t *word);
