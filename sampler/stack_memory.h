/* A sampled thread's stack: the copy that came with the sample, and past its end the live process. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Pages lately read from one process. They also serve its last samples, which are read after it has gone. */
typedef struct LivePages LivePages;

LivePages *live_pages_create(uint32_t pid);
void live_pages_destroy(LivePages *pages);

typedef struct {
    uint64_t start; /* The sampled stack pointer. */
    const uint8_t *copy;
    size_t copy_size, copy_capacity;

    LivePages *live;    /* NULL to use the copy alone. */
    uint64_t round;     /* Pages from an earlier round are read again. */
    bool held;          /* The thread cannot move on, so no read is late. */
    bool read_too_late; /* Set once a word has come from the live process, which may have moved on. */
} StackMemory;

bool stack_memory_read(StackMemory *memory, uint64_t address, uint64_t *word);
