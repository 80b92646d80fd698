/* What a thread that is blocked in futex(2) waits for, as far as the recording can tell. Reports go on from there:
 * report/passes/lock_waits.h. */
#pragma once
#include "profile/builder.h"
#include "sampler/unwind/unwinder.h"

/* The first arguments of the call. */
typedef struct {
    uint64_t address, operation, value;
} FutexCall;

/* A stripped C library has names only for its entry points, and some of those, as pthread_join, end in a jump. This
 * puts the function that the program called back into `stack`. */
void futex_wait_restore_entry(const ProcessCode *code, UnwoundStack *stack);

/* The stack `plain`, which ends in <blocked in futex>, with what the call shows. See FUTEX_IS_LOCK in profile/rows.h.
 */
ProfileId futex_wait_stack(ProfileBuilder *builder, const AddressMap *map, ProfileId plain, FutexCall call);
