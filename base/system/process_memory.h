/* Access to the memory of another process, through any of its live threads. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* False unless the process itself could read all `size` bytes. Needs process_vm_readv, which some sandboxes refuse. */
bool process_memory_read(uint32_t tid, uint64_t address, void *copy, size_t size);

/* Copies up to the first page that is not mapped, and returns the size; or -1, with errno EFAULT if no byte is mapped.
 * Where process_vm_readv is refused it reads /proc/TID/mem, which is slower and ignores the pages' protection. */
ssize_t process_memory_peek(uint32_t tid, uint64_t address, void *copy, size_t size);
