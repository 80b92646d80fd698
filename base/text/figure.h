/* Numbers as text for people, in every locale alike. */
#pragma once
#include <stdint.h>

/* Text that is returned by value, so that it can go straight into a printf. */
typedef struct {
    char text[48];
} Figure;

#define BLANK_FIGURE ((Figure){""})

/* What does not fit is cut off, so it is for numbers and fixed words, and not for names. */
__attribute__((format(printf, 1, 2))) Figure figure_printf(const char *format, ...);

Figure figure_count(uint64_t count);         /* Blank for 0. */
Figure figure_grouped_count(uint64_t count); /* 1,234 */

double percent(uint64_t part, uint64_t whole);
