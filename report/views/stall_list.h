/* PC samples by stall reason. A list is an array of Stalls, largest first and then by name; NULL is an empty one.
 *
 * The reasons are not metrics of the call tree, since a PC sample knows its kernel and address but no call path. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

/* The part of a kernel that has no PC samples, where it stands among reasons or lines. */
#define LABEL_NO_SAMPLE "<no sample>"

typedef struct {
    const char *reason; /* From g_intern_string, so a list may outlive its analysis. Fit to show. */
    uint64_t samples;
} Stall;

/* A kernel's samples on one source line, or in one function that has no lines. Its text is fit to show. */
typedef struct {
    const char *name; /* Of its file, or else of its function. */
    uint64_t line;
    const char *function; /* The first that was sampled there. */
    const char *file;     /* NULL, with line 0, if it is not known. */
    char *text;           /* The line as the profile kept it, or NULL. */
    uint64_t samples;
    GPtrArray *stalls;
} StallSite;

static inline const Stall *stall_at(const GPtrArray *list, guint position)
{
    return list->pdata[position];
}

void stalls_add(GPtrArray **list, const Stall *stall);
void stalls_add_all(GPtrArray **list, const GPtrArray *stalls);

/* With that reason, or with any for NULL. */
uint64_t stalls_samples(const GPtrArray *list, const char *reason);

/* The main reasons with their shares, as "barrier 70%, wait 21%". The caller frees it. */
char *stalls_in_brief(const GPtrArray *list);

/* What a warp with that stall reason is doing, or "" for a reason that is not known. */
const char *stall_meaning(const char *reason, bool has_slow_doubles);

/* Whether a GPU with few units for double precision queues and awaits that arithmetic under this reason. */
bool stall_may_be_of_doubles(const char *reason);
