/* The options of `gpprof report` that choose the parts of its text, most of them gprof's. */
#pragma once
#include <getopt.h>

#include "report/text_choices.h"

#define TEXT_SHORT_OPTIONS "bp::P::q::Q::A::J::lx"

/* Ended by zeros. The values are letters or from 1024. */
extern const struct option TEXT_OPTIONS[];

bool is_text_option(int option);

/* False after a message. */
bool text_option_apply(TextChoices *choices, int option, const char *argument);

TextChoices text_options_defaults(void);
