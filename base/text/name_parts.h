/* Takes a function's name apart: scopes, the function's own name, and arguments in brackets. It suits C++, Rust,
 * Fortran and Python names. A label, or a name whose brackets do not pair, is all own name. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* A name at bracket depth d weighs d * WEIGHTS_PER_DEPTH plus one of these. */
enum {
    WEIGHT_OWN,   /* The last name that a person chose, and any lambdas that follow it. */
    WEIGHT_CALL,  /* The brackets of those, and an operator() that follows them. */
    WEIGHT_SCOPE, /* A namespace, class, module or enclosing function. */
    WEIGHT_TAIL,  /* Text after a name's brackets, such as ` const`, or ` (libm.so.6)`. */
    WEIGHTS_PER_DEPTH
};

/* An identifier, one word of a long identifier, or a pair of its brackets. Parts are known by their position in the
 * name's array. */
typedef struct {
    const char *text;
    guint length;
    guint weight;     /* The lighter a part, the more it says. */
    guint first_word; /* Of the same identifier. */
    guint parent;     /* The brackets that hold this part, or NO_PART. */
    bool is_brackets;
} NamePart;

#define NO_PART G_MAXUINT

/* A stretch of the name that is shown when `part` is. The comma between two arguments goes with either of them, which
 * are `part` and `neighbour`. */
typedef struct {
    guint length, part, neighbour;
} NameSpan;

typedef struct {
    GArray *parts, *spans; /* Both in the order of the text. The spans cover all of it. */
    guint tag_length;      /* Of a mark such as "[gpu] " at the start, which is part 0; or 0. */
} NameParts;

/* The parts borrow `name`, which is valid UTF-8. */
NameParts name_parts_split(const char *name);
void name_parts_clear(NameParts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NameParts, name_parts_clear)

/* The scopes and own name of `name`, which has no tag, without their brackets and tails. The caller frees it. */
char *name_without_arguments(const char *name);
