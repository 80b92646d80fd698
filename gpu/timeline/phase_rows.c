#include "gpu/timeline/phase_rows.h"

#include "gpu/timeline/span_queue.h"

enum { PENDING_SAMPLES = 1 << 18 };

struct PhaseRows {
    ProfileBuilder *builder;
    SpanQueue *samples;
    uint64_t keep_until_ns;
    PhaseRow open; /* It grows while the same phase goes on. */
    bool keeps_open;
    GArray *totals; /* PhaseTotalRow, by task and state. */
};

PhaseRows *phase_rows_create(ProfileBuilder *builder)
{
    PhaseRows *rows = g_new(PhaseRows, 1);
    *rows = (PhaseRows){.builder = builder,
                        .samples = span_queue_create(PENDING_SAMPLES),
                        .open.state = PHASE_STATES,
                        .totals = g_array_new(FALSE, TRUE, sizeof(PhaseTotalRow))};
    return rows;
}

void phase_rows_destroy(PhaseRows *rows)
{
    if (!rows)
        return;
    span_queue_destroy(rows->samples);
    g_array_unref(rows->totals);
    g_free(rows);
}

void phase_rows_keep_until(PhaseRows *rows, uint64_t time_ns)
{
    rows->keep_until_ns = MAX(rows->keep_until_ns, time_ns);
}

uint64_t phase_rows_due_ns(PhaseRows *rows)
{
    return span_queue_is_full(rows->samples) ? span_queue_peek(rows->samples, SPAN_QUEUE_BATCH)->start_ns + 1 : 0;
}

void phase_rows_note_sample(PhaseRows *rows, uint64_t time_ns)
{
    uint64_t due_ns = phase_rows_due_ns(rows);
    for (Span sample; due_ns && span_queue_take(rows->samples, due_ns - 1, &sample);)
        phase_rows_keep_until(rows, due_ns);
    span_queue_add(rows->samples, (Span){.start_ns = time_ns});
}

static PhaseTotalRow *total_of(PhaseRows *rows, PhaseState state, ProfileId task)
{
    guint index = task * PHASE_STATES + state;
    if (index >= rows->totals->len)
        g_array_set_size(rows->totals, index + 1);
    PhaseTotalRow *total = &g_array_index(rows->totals, PhaseTotalRow, index);
    total->task = task;
    total->state = state;
    return total;
}

static void close_phase(PhaseRows *rows)
{
    if (rows->keeps_open)
        profile_builder_add(rows->builder, TABLE_PHASE, &rows->open);
    rows->keeps_open = false;
}

void phase_rows_add(PhaseRows *rows, PhaseRow phase, const ProfileId *tasks, unsigned task_count)
{
    uint64_t left_ns = phase.end_ns - phase.start_ns;
    for (unsigned i = 1; i < task_count; i++) {
        uint64_t share_ns = (phase.end_ns - phase.start_ns) / task_count;
        total_of(rows, phase.state, tasks[i])->total_ns += share_ns;
        left_ns -= share_ns;
    }
    phase.task = task_count ? tasks[0] : 0;
    PhaseTotalRow *total = total_of(rows, phase.state, phase.task);
    total->total_ns += left_ns;
    total->count += phase.state != rows->open.state;

    if (phase.state != rows->open.state || phase.task != rows->open.task || phase.thread != rows->open.thread) {
        close_phase(rows);
        rows->open = phase;
    }
    rows->open.end_ns = phase.end_ns;
    rows->keeps_open |= phase.start_ns < rows->keep_until_ns;
    for (Span sample; span_queue_take(rows->samples, phase.end_ns - 1, &sample);)
        rows->keeps_open |= sample.start_ns >= rows->open.start_ns;
}

void phase_rows_finish(PhaseRows *rows)
{
    close_phase(rows);
    for (guint i = 0; i < rows->totals->len; i++)
        if (g_array_index(rows->totals, PhaseTotalRow, i).total_ns)
            profile_builder_add(rows->builder, TABLE_PHASE_TOTAL, &g_array_index(rows->totals, PhaseTotalRow, i));
}
