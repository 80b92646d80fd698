/* A compilation unit's producer string: its compiler, and its flags where that records them. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *compiler;
    GPtrArray *flags; /* The -O that counts comes first. Those that -march=native implies are left out. */
} Producer;

Producer producer_parse(const char *text);
void producer_clear(Producer *producer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Producer, producer_clear)

bool producer_records_flags(const char *text);

typedef enum { OPTIMISATION_UNKNOWN, OPTIMISATION_OFF, OPTIMISATION_ON } Optimisation;

/* `text` may be NULL. */
Optimisation producer_optimisation(const char *text);
