/* The compilers and flags that differ between two sides, as their debug information records them. */
#pragma once
#include "report/compare/matching.h"

typedef struct {
    const char *a, *b; /* What only that side has, as words; may be empty. */
    const char *file;  /* The source file with the greatest cost of those that differ in this way. */
} FlagChange;

typedef struct {
    GPtrArray *changes; /* FlagChange, greatest cost first. */
    char *remark;       /* Why there are no changes, or what they lack; or NULL. */
} FlagChanges;

FlagChanges flag_changes_find(Pool *pool, const GPtrArray *matches, const char *b_name);

/* What the producer string has that `other` lacks. The caller frees it. */
char *producer_difference(const char *producer, const char *other);
