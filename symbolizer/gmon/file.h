/* The records of gprof's gmon.out files, in GNU's tagged, little-endian format. Addresses are link-time ones. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define GMON_ERROR g_quark_from_static_string("gpprof-gmon")
#define GMON_MAGIC "gmon"

/* The histogram divides the code in steps of this many bytes. */
enum { GMON_UNIT = 2 };

typedef struct {
    uint64_t start, end; /* Multiples of GMON_UNIT, with `end` the greater. */
    uint32_t samples;
} GmonBin;

typedef struct {
    uint64_t from; /* At or a little before where the call returns to. */
    uint64_t to;   /* Within the callee. */
    uint32_t count;
} GmonArc;

typedef struct {
    uint32_t rate_hz;    /* 0 if there is no histogram. */
    uint64_t code_end;   /* The highest end of any histogram. */
    uint64_t samples;    /* They stand for less than 2^30 seconds. */
    GArray *bins, *arcs; /* GmonBins and GmonArcs; only those that are not empty. */
} GmonRecords;

GmonRecords gmon_records_create(void);
void gmon_records_clear(GmonRecords *records);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GmonRecords, gmon_records_clear)

/* Adds one file's records. `address_size` is 4 or 8, as in its program. The error is a phrase, as "it is empty". */
bool gmon_records_add(GmonRecords *records, const uint8_t *bytes, size_t size, size_t address_size, GError **error);
