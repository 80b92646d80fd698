/* What names mean at the parser's place in a module. Each pair of braces is a scope, in which a name may hide another.
 */
#pragma once
#include "gpu/ptx/lexer.h"

typedef enum { NAME_REGISTER, NAME_PARAMETER, NAME_VARIABLE, NAME_LABEL, NAME_TARGETS } NameKind;

typedef struct Binding {
    Slice name;
    NameKind kind;
    uint32_t number; /* Of a register, parameter or variable; a label's position; the first of a list of targets. */
    uint64_t count;  /* Of a family of registers such as %r<9>, which have no numbers yet; or of targets. */
    uint8_t space;

    unsigned depth;
    struct Binding *hidden, *older;
    uint32_t *members; /* Of a family, by suffix: its number, or 0 until it is used. */
} Binding;

typedef struct {
    GHashTable *names, *families;
    Binding *recent_families[32]; /* Nearly every operand is of one of a few. */
    Binding *newest;
    unsigned depth;
} Scopes;

void scopes_init(Scopes *scopes);
void scopes_clear(Scopes *scopes);

void scopes_open(Scopes *scopes);
void scopes_close(Scopes *scopes);

/* The public members of `binding` are copied into the innermost scope. */
void scopes_bind(Scopes *scopes, Binding binding);

/* NULL if the name is not bound. For a member of a family, returns the family and sets `suffix`. */
Binding *scopes_find(Scopes *scopes, Slice name, uint32_t *suffix);

static inline bool binding_is_family(const Binding *binding)
{
    return binding->kind == NAME_REGISTER && binding->count;
}
