/* A transfer: the rest of a blocking write to a pipe or socket, or of a MSG_WAITALL receive, that a stop cut short.
 *
 * The thread stays stopped, as it would have stayed blocked, while gpprof moves the rest of the bytes and raises the
 * call's result in step. Released at any point, the thread sees a true count. */
#pragma once
#include <poll.h>

#include "sampler/ptrace/processor.h"

typedef struct Transfer Transfer;

/* NULL unless the call was cut short and gpprof can reach its pipe or socket. */
Transfer *transfer_create(uint32_t pid, uint32_t tid, const SystemCall *call);
void transfer_destroy(Transfer *transfer);

/* Moves what it can without blocking. False once the transfer is complete or failed, or a signal awaits the thread. */
bool transfer_continue(Transfer *transfer);

uint64_t transfer_left_bytes(const Transfer *transfer);

/* What to wait for before continuing. */
struct pollfd transfer_event(const Transfer *transfer);
