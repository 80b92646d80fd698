/* Finds where each worker's region was opened. */
#pragma once
#include "report/passes/openmp_fold.h"

typedef struct {
    ProfileId site;   /* A folded stack, or 0 if none was found. */
    ProfileId opener; /* The sample that showed it, whose thread may be a worker too; 0 if many did. */
    bool contested;   /* Several threads had that region open, by different paths. */
    bool guessed;     /* Its regions are brief, and the opener slept through much of them. */
} OpenmpOrigin;

typedef struct OpenmpOpeners OpenmpOpeners;

/* Before any stack of a sample or launch is replaced. */
OpenmpOpeners *openmp_openers_find(Pool *pool, const Profile *profile, const OpenmpShapes *shapes,
                                   OpenmpFolder *folder);

OpenmpOrigin openmp_openers_of_sample(const OpenmpOpeners *openers, ProfileId sample);

/* With no time to go by: the site, if the thread's team is given that region by one path alone. Otherwise 0. */
ProfileId openmp_openers_only_site(const OpenmpOpeners *openers, ProfileId thread, ProfileId stack);
