/* The origin of each worker's sample: the stack at which its region was opened. */
#pragma once
#include "report/passes/openmp_fold.h"

typedef struct {
    ProfileId site;   /* A folded stack, or 0 if none was found. */
    ProfileId opener; /* The opener's sample (an opener may be a worker too); 0 if many gave the site. */
    bool contested;   /* Several threads had that region open, by different paths. */
    bool guessed;     /* Its regions are brief, and the opener slept through much of them. */
} OpenmpOrigin;

typedef struct OpenmpOpeners OpenmpOpeners;

/* Before any stack of a sample or launch is replaced. */
OpenmpOpeners *openmp_openers_find(Pool *pool, const Profile *profile, const OpenmpShapes *shapes,
                                   OpenmpFolder *folder);

OpenmpOrigin openmp_openers_of_sample(const OpenmpOpeners *openers, ProfileId sample);

/* For rows with no time to go by: the site, if only one call path opens that region for the thread's team; else 0. */
ProfileId openmp_openers_only_site(const OpenmpOpeners *openers, ProfileId thread, ProfileId stack);
