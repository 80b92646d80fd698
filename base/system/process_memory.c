#include "base/system/process_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

static ssize_t copy_by_call(uint32_t tid, uint64_t address, void *copy, size_t size)
{
    return process_vm_readv(tid, &(struct iovec){copy, size}, 1, &(struct iovec){(void *)address, size}, 1, 0);
}

static ssize_t copy_by_file(uint32_t tid, uint64_t address, void *copy, size_t size)
{
    char path[sizeof "/proc/4294967295/mem"];
    snprintf(path, sizeof path, "/proc/%u/mem", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t copied = pread(fd, copy, size, (off_t)address);
    close(fd);
    if (copied < 0)
        errno = EFAULT;
    return copied;
}

bool process_memory_read(uint32_t tid, uint64_t address, void *copy, size_t size)
{
    return copy_by_call(tid, address, copy, size) == (ssize_t)size;
}

ssize_t process_memory_peek(uint32_t tid, uint64_t address, void *copy, size_t size)
{
    ssize_t copied = copy_by_call(tid, address, copy, size);
    return copied < 0 && (errno == ENOSYS || errno == EPERM) ? copy_by_file(tid, address, copy, size) : copied;
}
