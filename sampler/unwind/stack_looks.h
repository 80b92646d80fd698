/* Looks at the stack pages that lie past the copies in samples. A look is one reading of such pages from the live
 * process, and each page keeps its last few looks. A sample is handled only after it was taken, so a page is watched
 * from when it is first needed: later samples then have a look before and after them. Not thread-safe. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* How far apart looks are while callers change. */
enum { CLOSE_LOOKS_NS = 200000 };

typedef struct StackLooks StackLooks;

StackLooks *stack_looks_create(void);
void stack_looks_destroy(StackLooks *looks);

/* Looks at the pages that were lately needed, unless looking has used up its share of gpprof's time. */
void stack_looks_take(StackLooks *looks);

/* When the next look is due; 0 if no page is watched. */
uint64_t stack_looks_due_ns(const StackLooks *looks);

/* Makes looks CLOSE_LOOKS_NS apart for a while. */
void stack_looks_hurry(StackLooks *looks);

/* A thread's stack at the last look before a moment, or at the first after it. */
typedef struct StackView {
    StackLooks *looks;
    uint32_t pid, tid;
    uint64_t moment_ns;
    bool is_before;

    /* Of the words that have been read: */
    uint64_t before_ns, after_ns; /* How far from the moment the furthest look on each side was. */
    bool differs;                 /* Some word differed between the two looks, or was missing from one. */
} StackView;

/* `address` is aligned. */
bool stack_view_read(StackView *view, uint64_t address, uint64_t *word);
