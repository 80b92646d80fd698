/* System V shared memory, which a program's processes reach by a number and with no file descriptor. */
#pragma once
#include <errno.h>
#include <stddef.h>
#include <sys/shm.h>

/* Zeros that take memory only as they are touched, and go with their last user; or NULL, with errno set. */
static inline void *shared_segment_create(size_t bytes, int *id)
{
    *id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600);
    void *memory = *id >= 0 ? shmat(*id, NULL, 0) : (void *)-1;
    int reason = errno;
    /* Linux lets processes attach to a removed segment until its last user has gone. */
    if (*id >= 0)
        shmctl(*id, IPC_RMID, NULL);
    errno = reason;
    return memory == (void *)-1 ? NULL : memory;
}
