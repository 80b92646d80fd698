/* Run facts: what a profile says of the command and the machine. The environment is not stored: it holds secrets. */
#pragma once
#include "profile/builder.h"

/* A NULL `folder` is gpprof's own. */
void run_facts_record(ProfileBuilder *builder, const char *version, char **argv, const char *folder);
