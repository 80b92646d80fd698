#include "gpu/timeline/span_queue.h"

#include <glib.h>

struct SpanQueue {
    Span *ring; /* In order, from `first`. */
    size_t capacity, first, length;
    Span *unsorted;
    size_t unsorted_count;
};

SpanQueue *span_queue_create(size_t capacity)
{
    SpanQueue *queue = g_new0(SpanQueue, 1);
    queue->capacity = capacity;
    return queue;
}

void span_queue_destroy(SpanQueue *queue)
{
    if (!queue)
        return;
    g_free(queue->ring);
    g_free(queue->unsorted);
    g_free(queue);
}

static Span *span_at(const SpanQueue *queue, size_t position)
{
    return &queue->ring[(queue->first + position) & (queue->capacity - 1)];
}

static int compare_starts(const void *a, const void *b)
{
    uint64_t left = ((const Span *)a)->start_ns, right = ((const Span *)b)->start_ns;
    return (left > right) - (left < right);
}

/* Merges from the back, so that only the spans that start after a late arrival are moved. */
static void merge_unsorted(SpanQueue *queue)
{
    size_t old = queue->length, added = queue->unsorted_count;
    qsort(queue->unsorted, added, sizeof(Span), compare_starts);
    queue->length += added;
    queue->unsorted_count = 0;
    while (added > 0) {
        Span *place = span_at(queue, old + added - 1);
        if (old > 0 && span_at(queue, old - 1)->start_ns > queue->unsorted[added - 1].start_ns)
            *place = *span_at(queue, --old);
        else
            *place = queue->unsorted[--added];
    }
}

void span_queue_add(SpanQueue *queue, Span span)
{
    if (!queue->ring) {
        queue->ring = g_new0(Span, queue->capacity);
        queue->unsorted = g_new(Span, SPAN_QUEUE_BATCH);
    }
    if (queue->length == 0 || span_at(queue, queue->length - 1)->start_ns <= span.start_ns) {
        *span_at(queue, queue->length++) = span;
        return;
    }
    queue->unsorted[queue->unsorted_count++] = span;
    if (queue->unsorted_count == SPAN_QUEUE_BATCH)
        merge_unsorted(queue);
}

bool span_queue_is_full(const SpanQueue *queue)
{
    return queue->length + queue->unsorted_count == queue->capacity;
}

const Span *span_queue_peek(SpanQueue *queue, size_t skipped)
{
    if (queue->unsorted_count > 0)
        merge_unsorted(queue);
    return skipped < queue->length ? span_at(queue, skipped) : NULL;
}

bool span_queue_take(SpanQueue *queue, uint64_t time_ns, Span *span)
{
    const Span *first = span_queue_peek(queue, 0);
    if (!first || first->start_ns > time_ns)
        return false;
    *span = *first;
    queue->first++;
    queue->length--;
    return true;
}
