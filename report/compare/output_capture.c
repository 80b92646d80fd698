#include "report/compare/output_capture.h"

enum { HEAD_BYTES = 8 << 20, MOST_HEAD_BYTES = 12 << 20, MOST_HEAD_LINES = 1 << 20 };
enum { TAIL_BYTES = 64 << 10, TAIL_LINES = 100 };

OutputCapture *output_capture_create(guint *head_lines)
{
    OutputCapture *capture = g_new(OutputCapture, 1);
    *capture = (OutputCapture){
        .text = g_string_new(NULL), .line_ends = g_array_new(FALSE, FALSE, sizeof(guint)), .head_lines = head_lines};
    return capture;
}

static void forget_pending(OutputCapture *capture)
{
    if (capture->pending)
        g_string_free(g_steal_pointer(&capture->pending), TRUE);
    g_clear_pointer(&capture->checksum, g_checksum_free);
}

void output_capture_destroy(OutputCapture *capture)
{
    if (!capture)
        return;
    forget_pending(capture);
    g_string_free(capture->text, TRUE);
    g_array_unref(capture->line_ends);
    g_free(capture);
}

static void end_line(OutputCapture *capture)
{
    guint end = capture->text->len;
    g_array_append_val(capture->line_ends, end);
}

/* Keeps `bytes` up to their first newline, and returns how many that was. */
static size_t keep_line(OutputCapture *capture, const char *bytes, size_t size)
{
    const char *newline = memchr(bytes, '\n', size);
    size_t length = newline ? (size_t)(newline + 1 - bytes) : size;
    g_string_append_len(capture->text, bytes, length);
    if (newline)
        end_line(capture);
    return length;
}

static bool is_within_line(const OutputCapture *capture)
{
    return capture->text->len > 0 && capture->text->str[capture->text->len - 1] != '\n';
}

static bool head_is_full(OutputCapture *capture)
{
    guint lines = capture->line_ends->len;
    if (!*capture->head_lines && !is_within_line(capture) &&
        (capture->text->len >= HEAD_BYTES || lines >= MOST_HEAD_LINES))
        *capture->head_lines = lines;
    return capture->text->len == MOST_HEAD_BYTES || (lines > 0 && lines == *capture->head_lines);
}

static void drop_pending(OutputCapture *capture, size_t size)
{
    const char *bytes = capture->pending->str;
    uint64_t newlines = 0;
    for (size_t i = 0; i < size; i++)
        newlines += bytes[i] == '\n';
    capture->dropped_newlines += newlines;
    capture->dropped_bytes += size;
    g_checksum_update(capture->checksum, (const guchar *)bytes, size);
    g_string_erase(capture->pending, 0, size);
}

void output_capture_add(OutputCapture *capture, const char *bytes, size_t size)
{
    capture->bytes += size;
    while (size > 0 && !capture->pending) {
        size_t kept = keep_line(capture, bytes, MIN(size, MOST_HEAD_BYTES - capture->text->len));
        bytes += kept;
        size -= kept;
        if (head_is_full(capture)) {
            capture->pending = g_string_new(NULL);
            capture->checksum = g_checksum_new(G_CHECKSUM_MD5);
        }
    }
    if (size == 0)
        return;
    g_string_append_len(capture->pending, bytes, size);
    if (capture->pending->len > 4 * TAIL_BYTES)
        drop_pending(capture, capture->pending->len - TAIL_BYTES);
}

/* Where in `pending` the last whole lines start. */
static size_t tail_start(const GString *pending)
{
    size_t start = pending->len, lines = 0;
    for (size_t at = pending->len; at > 1 && pending->len - at + 1 < TAIL_BYTES && lines < TAIL_LINES; at--) {
        if (pending->str[at - 2] == '\n') {
            start = at - 1;
            lines++;
        }
    }
    return start;
}

static void keep_gap(OutputCapture *capture)
{
    capture->head_ends_within_line = is_within_line(capture);
    if (capture->head_ends_within_line)
        keep_line(capture, "\n", 1);
    capture->has_gap = true;
    capture->gap_line = capture->line_ends->len;
    /* One word, so that no part of it is taken for a number. */
    g_autofree char *gap = g_strdup_printf("checksum_%s\n", g_checksum_get_string(capture->checksum));
    keep_line(capture, gap, strlen(gap));
}

void output_capture_finish(OutputCapture *capture)
{
    if (capture->pending) {
        drop_pending(capture, tail_start(capture->pending));
        if (capture->dropped_bytes)
            keep_gap(capture);
        for (size_t at = 0; at < capture->pending->len;)
            at += keep_line(capture, capture->pending->str + at, capture->pending->len - at);
    }
    if (is_within_line(capture))
        end_line(capture);
    forget_pending(capture);
}

Span output_capture_line(const OutputCapture *capture, guint index)
{
    const char *text = capture->text->str;
    return (Span){text + (index ? g_array_index(capture->line_ends, guint, index - 1) : 0),
                  text + g_array_index(capture->line_ends, guint, index)};
}

uint64_t output_capture_line_number(const OutputCapture *capture, guint index)
{
    if (!capture->has_gap || index < capture->gap_line)
        return index + 1;
    uint64_t at_gap = capture->gap_line + 1 - capture->head_ends_within_line;
    return index == capture->gap_line ? at_gap : at_gap + capture->dropped_newlines + (index - capture->gap_line - 1);
}
