/* Programs that the kernel hides from profilers. */
#pragma once
#include "profile/builder.h"

/* Adds a notice if running `name`, which may be in PATH, changes privileges or cannot be watched for a like reason. */
void privileged_program_notice(ProfileBuilder *builder, const char *name);
