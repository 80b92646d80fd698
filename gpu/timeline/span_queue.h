/* Stretches of time that come roughly in order, handed out in order of their starts. Memory is bounded. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "profile/rows.h"

typedef struct {
    uint64_t start_ns, end_ns;
    ProfileId task, thread, stack, stream; /* Of an operation. */
} Span;

/* Spans are sorted this many at a time. */
enum { SPAN_QUEUE_BATCH = 4096 };

typedef struct SpanQueue SpanQueue;

/* `capacity` is a power of two, and a few batches at least. */
SpanQueue *span_queue_create(size_t capacity);
void span_queue_destroy(SpanQueue *queue);

/* The queue must not be full. */
void span_queue_add(SpanQueue *queue, Span span);
bool span_queue_is_full(const SpanQueue *queue);

/* The span that `skipped` others precede, or NULL. Borrowed until the next change. */
const Span *span_queue_peek(SpanQueue *queue, size_t skipped);

/* Takes the first span if it starts at `time_ns` or before. */
bool span_queue_take(SpanQueue *queue, uint64_t time_ns, Span *span);
