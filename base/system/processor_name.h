/* What to call this machine's processor in a profile. */
#pragma once

/* Such as "Arm Neoverse V2, 128-bit SVE": a comparison reads the width from there. NULL if it is not known. */
char *processor_name(void);

/* The length of its SVE vectors, or 0 if it has none. */
unsigned processor_sve_bits(void);
