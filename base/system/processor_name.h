/* What to call this machine's processor in a profile. */
#pragma once

/* Such as "Arm Neoverse V2, 128-bit SVE": a comparison reads the width from there. NULL if it is not known. */
char *processor_name(void);
