/* The terminal of `gpprof top`. There is one, and ncurses restores it around Ctrl-Z. */
#pragma once
#include "cli/top/view.h"

/* False, with nothing changed, unless standard output is a terminal that can be drawn on. */
bool top_screen_open(void);
void top_screen_close(void);

void top_screen_draw(const TopFacts *facts);

/* Readable when keys have come; -1 if there is no keyboard. */
int top_screen_fd(void);

typedef enum { SCREEN_NO_NEWS, SCREEN_NEEDS_DRAWING, SCREEN_QUIT } ScreenNews;

/* Takes the keys and changes of size that have come, without waiting. */
ScreenNews top_screen_poll(void);

/* The signal, such as Ctrl-C's, that asked to quit; or 0. */
int top_screen_signal(void);
