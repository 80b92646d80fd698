/* Profiles made by hand, from stacks written as "outer;inner", where a frame is NAME[@MODULE[@LINE]], or
 * <kernel>[@CAUSE]. */
#pragma once
#include "report/export/exports.h"
#include "report/text/writers.h"

/* These add to the one profile that is being made. */
ProfileId made_stack(const char *frames);
/* What follows is of this thread. If it is not the first of a process, it is of the last one made. */
ProfileId made_thread(uint32_t pid, uint32_t tid, const char *name);
/* One sample, or one for each millisecond. Each follows the last in time. */
void made_sample(const char *frames, unsigned milliseconds, unsigned flags);
void made_samples(const char *frames, unsigned milliseconds, unsigned flags);
ProfileId made_operations(const char *frames, TaskKind kind, const char *name, unsigned count, unsigned milliseconds);
void made_stall(ProfileId task, unsigned line, const char *text, const char *reason, unsigned count);
struct ProfileBuilder *made_builder(void);

/* Says that the kernels' PC samples so far are that share of those expected. Each needs a grid that fills its device.
 */
void made_yield(struct ProfileBuilder *of, double yield);

/* Ends that profile, and returns what `write` makes of it. The caller frees it. */
char *made_report(Sides sides, void (*write)(const Analysis *, FILE *));
/* The same in two steps, for an analysis with options or of several profiles. */
void made_add_to(Analysis *analysis);
char *made_output(const Analysis *analysis, void (*write)(const Analysis *, FILE *));

/* For Criterion tests: whether a report holds `part`. */
#define EXPECT_IN(report, part) cr_expect_not_null(strstr(report, part), "no '%s' in:\n%s", part, report)
#define EXPECT_NOT_IN(report, part) cr_expect_null(strstr(report, part), "'%s' in:\n%s", part, report)
