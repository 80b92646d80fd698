/* What is counted of one thread, and why counts may not be exact. gpprof-ptx(1) gives the rules. */
#pragma once
#include <glib.h>

#define PTX_ERROR g_quark_from_static_string("gpprof-ptx")

typedef enum {
    COUNT_INSTRUCTIONS,
    COUNT_HALF,
    COUNT_BFLOAT16,
    COUNT_SINGLE,
    COUNT_DOUBLE,
    COUNT_TENSOR,
    COUNT_INTEGER,
    COUNT_BIT,
    COUNT_MOVES,
    COUNT_BRANCHES,
    COUNT_OTHER,
    COUNT_UNKNOWN,
    /* Bytes. Each load is followed by its store, and the spaces are in the order of Space. */
    COUNT_GLOBAL_LOAD,
    COUNT_GLOBAL_STORE,
    COUNT_SHARED_LOAD,
    COUNT_SHARED_STORE,
    COUNT_LOCAL_LOAD,
    COUNT_LOCAL_STORE,
    COUNT_CONSTANT_LOAD,
    COUNT_KINDS
} CountKind;

/* Whole numbers, held as doubles so that no product of loops can wrap. None passes PTX_MAX_COUNT. */
typedef struct {
    double of[COUNT_KINDS];
} PtxCounts;

#define PTX_MAX_COUNT 0x1p53

static inline double ptx_float_ops(const PtxCounts *counts)
{
    return counts->of[COUNT_HALF] + counts->of[COUNT_BFLOAT16] + counts->of[COUNT_SINGLE] + counts->of[COUNT_DOUBLE];
}

static inline double ptx_global_bytes(const PtxCounts *counts)
{
    return counts->of[COUNT_GLOBAL_LOAD] + counts->of[COUNT_GLOBAL_STORE];
}

/* The operations and bytes that a roofline is about, as one number by which to tell whether paths differ. */
static inline double ptx_work(const PtxCounts *counts)
{
    return ptx_float_ops(counts) + counts->of[COUNT_TENSOR] + ptx_global_bytes(counts);
}

typedef enum {
    DOUBT_LOOP,
    DOUBT_RECURSION,
    DOUBT_INDIRECT_CALL,
    DOUBT_EXTERNAL_CALL,
    DOUBT_EXIT_IN_CALL,
    DOUBT_UNKNOWN_INSTRUCTION,
    DOUBT_SIZE,
    DOUBT_ADDRESS,
    DOUBT_TANGLED,
    DOUBT_LIMIT,
    DOUBTS
} PtxDoubt;

/* Such as "recursion". */
const char *ptx_doubt_text(PtxDoubt doubt);
