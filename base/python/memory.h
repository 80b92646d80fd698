/* The memory that an interpreter is read through. A thread can be caught while it builds a frame, so any pointer may be
 * garbage. A NULL PythonMemory reads the caller's own memory with no guard. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct PythonMemory PythonMemory;
struct PythonMemory {
    bool (*read)(PythonMemory *memory, uint64_t address, void *copy, size_t size);
    /* NULL, or for the caller's own memory, the pages that need no call of `read`. Page N is ~N, at N & page_mask. */
    uint64_t *pages, page_mask;
};

enum { PYTHON_PAGE_BYTES = 4096 };

static inline bool python_is_open(const PythonMemory *memory, uint64_t address, size_t size)
{
    return memory->pages && __atomic_load_n(&memory->pages[address / PYTHON_PAGE_BYTES & memory->page_mask],
                                            __ATOMIC_RELAXED) == ~((address + size - 1) / PYTHON_PAGE_BYTES);
}

/* The source is volatile so that the loop does not become a call of memcpy, which a sanitizer would check. */
static inline void python_copy(void *copy, uint64_t address, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)copy)[i] = ((const volatile char *)address)[i];
}

static inline bool python_read(PythonMemory *memory, uint64_t address, void *copy, size_t size)
{
    if (memory)
        return memory->read(memory, address, copy, size);
    python_copy(copy, address, size);
    return true;
}

/* What cannot be read, and any field of NULL, is this. It is no address, so whatever is read through it is too. */
#define PYTHON_UNREADABLE (UINT64_C(1) << 63)

#define PYTHON_FIELD_READER(name, type)                                                                                \
    static inline uint64_t name(PythonMemory *memory, uint64_t object, uint64_t offset)                                \
    {                                                                                                                  \
        type value;                                                                                                    \
        if ((int64_t)object <= 0)                                                                                      \
            return PYTHON_UNREADABLE;                                                                                  \
        if (!memory || python_is_open(memory, object + offset, sizeof value))                                          \
            return *(const type *)(object + offset);                                                                   \
        return memory->read(memory, object + offset, &value, sizeof value) ? value : PYTHON_UNREADABLE;                \
    }
PYTHON_FIELD_READER(python_word, uint64_t)
PYTHON_FIELD_READER(python_int, uint32_t)
PYTHON_FIELD_READER(python_byte, uint8_t)
