/* One register's values along all the ways of a walk at once. The latest writes are kept with their stretches, so that
 * a read can find the writes that reach it. If that search would take long, the read gets what all writes have in
 * common. */
#pragma once
#include "gpu/ptx/history.h"
#include "gpu/ptx/value.h"

typedef struct {
    Value value;
    Stretch stretch;
} Write;

/* All zero at first. It counts as never written whenever `is_written` is cleared. */
typedef struct {
    Write last;
    Value common;
    Write *earlier; /* Newest first. */
    Stretch newest_forgotten;
    uint8_t earlier_count;
    bool is_written;
} Register;

void register_clear(Register *target);

/* Unless `keeps_earlier`, only the last write is kept, which is enough if one instruction makes them all. */
void register_write(Register *target, Evaluator *evaluator, Write write, bool keeps_earlier);
Value register_read(const Register *source, Evaluator *evaluator, const GArray *history, Stretch stretch);

/* Clears, in the register's values, how they change in the loop at `level`. */
void register_unmark(Register *target, unsigned level);
