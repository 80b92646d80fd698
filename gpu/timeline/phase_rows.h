/* Sums a run's phases, and keeps those that a report will need to place its samples. */
#pragma once
#include <stdbool.h>

#include "profile/builder.h"

typedef struct PhaseRows PhaseRows;

PhaseRows *phase_rows_create(ProfileBuilder *builder);
void phase_rows_destroy(PhaseRows *rows);

/* Keeps the phase that holds this time. That phase must not have been added yet. */
void phase_rows_note_sample(PhaseRows *rows, uint64_t time_ns);

/* Keeps every phase that starts before this time. */
void phase_rows_keep_until(PhaseRows *rows, uint64_t time_ns);

/* A noted sample is forgotten once phases are added past it. If too many are pending, this gives the time up to which
 * phases should be added; otherwise 0. Noting another sample before then keeps every phase up to that time. */
uint64_t phase_rows_due_ns(PhaseRows *rows);

/* Phases come in order. `tasks` share the time; without any it goes to no task. */
void phase_rows_add(PhaseRows *rows, PhaseRow phase, const ProfileId *tasks, unsigned task_count);

/* Writes the totals, once. */
void phase_rows_finish(PhaseRows *rows);
