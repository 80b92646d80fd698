/* The compilers and flags that differ between two sides, as their debug information records them. */
#pragma once
#include "report/compare/matching.h"

typedef struct {
    char *a, *b; /* What only that side has, as words; may be empty. */
    char *file;  /* The source file with the greatest cost of those that differ in this way. */
} FlagChange;

typedef struct {
    GPtrArray *changes; /* FlagChange, greatest cost first. */
    char *remark;       /* Why there are none, or what is missing from them; or NULL. */
} FlagChanges;

FlagChanges flag_changes_find(const GPtrArray *matches, const char *b_name);
void flag_changes_clear(FlagChanges *flags);

/* What the producer string has that `other` lacks. The caller frees it. */
char *producer_difference(const char *producer, const char *other);
