#include "base/text/name_parts.h"

enum { DEEPEST = 64, SHORTEST_WORD = 4, LONGEST_WORD = 16 };

#define ANONYMOUS "(anonymous namespace)"

typedef struct {
    NameParts result;
    const char *next;
    bool failed;
} Parser;

static NamePart *part_at(const Parser *parser, guint part)
{
    return &g_array_index(parser->result.parts, NamePart, part);
}

static void take_span(Parser *parser, guint length, guint part)
{
    g_array_append_vals(parser->result.spans, &(NameSpan){length, part, NO_PART}, 1);
    parser->next += length;
}

static bool begins_word(const char *at)
{
    return strchr("_ ./", at[-1]) || (g_ascii_islower(at[-1]) && g_ascii_isupper(*at));
}

static const char *word_end(const char *start, const char *end)
{
    const char *at = start;
    while (at < end && (at - start < SHORTEST_WORD || (at - start < LONGEST_WORD && !begins_word(at))))
        at = g_utf8_next_char(at);
    return end - at < SHORTEST_WORD ? end : at;
}

/* Takes the text up to `end` as one identifier, and returns its first word. */
static guint take_words(Parser *parser, const char *end, guint weight, guint parent)
{
    GArray *parts = parser->result.parts;
    guint first = parts->len;
    bool is_divided = weight == WEIGHT_TAIL || end - parser->next > LONGEST_WORD;
    do {
        guint length = (is_divided ? word_end(parser->next, end) : end) - parser->next;
        g_array_append_vals(parts, &(NamePart){parser->next, length, weight, first, parent, false}, 1);
        take_span(parser, length, parts->len - 1);
    } while (parser->next < end);
    return first;
}

/* What follows the bracket that matches the one at `at`; the end of the text if none does. */
static const char *after_match(const char *at, char closer)
{
    char opener = *at;
    for (size_t depth = 0; *at; at++) {
        depth += *at == opener;
        if (*at == closer && --depth == 0)
            return at + 1;
    }
    return at;
}

/* A `<` after any other symbol opens the operator's template arguments. */
static const char *after_operator(const char *symbols)
{
    if (g_str_has_prefix(symbols, "()"))
        return symbols + 2;
    return symbols + (*symbols == ',' ? 1 : strspn(symbols, *symbols == '<' ? "<=>" : "-=>"));
}

/* Text in parentheses after a blank says where a function is from, or is the parameters of a function type. */
static bool begins_tail(const char *at)
{
    return at[0] == ' ' && (at[1] == '(' || at[1] == '#');
}

static const char *text_end(const char *start, guint depth, bool is_tail)
{
    const char *at = start;
    while (*at && !(at[0] == ':' && at[1] == ':') && !(depth && *at == ',') && (is_tail || !begins_tail(at))) {
        if (*at == '{')
            at = after_match(at, '}');
        else if (*at == '(' && ((at > start && at[-1] == ' ') || g_str_has_prefix(at, ANONYMOUS)))
            at = after_match(at, ')');
        else if (*at == 'o' && at == start && g_str_has_prefix(at, "operator"))
            at = after_operator(at + strlen("operator"));
        else if (*at == '<' || *at == '>' || *at == '(' || *at == ')')
            break;
        else
            at++;
    }
    return at;
}

static guint take_qualified_name(Parser *parser, guint depth, guint parent);

static void take_arguments(Parser *parser, guint depth, guint identifier)
{
    GArray *spans = parser->result.spans;
    guint owner = parser->result.parts->len;
    NamePart brackets = {
        parser->next, 1, depth * WEIGHTS_PER_DEPTH + WEIGHT_CALL, identifier, part_at(parser, identifier)->parent,
        true};
    g_array_append_val(parser->result.parts, brackets);
    char closer = *parser->next == '<' ? '>' : ')';
    take_span(parser, 1, owner);
    guint argument = *parser->next == closer ? NO_PART : take_qualified_name(parser, depth + 1, owner);
    while (!parser->failed && *parser->next == ',') {
        guint comma = spans->len;
        take_span(parser, 1 + (parser->next[1] == ' '), argument);
        argument = take_qualified_name(parser, depth + 1, owner);
        g_array_index(spans, NameSpan, comma).neighbour = argument;
    }
    parser->failed |= *parser->next != closer;
    take_span(parser, !parser->failed, owner);
}

/* An identifier with its brackets and tails. Returns its first word. */
static guint take_component(Parser *parser, guint depth, guint parent, guint role)
{
    guint weight = depth * WEIGHTS_PER_DEPTH;
    guint first = take_words(parser, text_end(parser->next, depth, false), weight + role, parent);
    while (!parser->failed) {
        const char *end = text_end(parser->next, depth, true);
        if (end > parser->next)
            take_words(parser, end, weight + WEIGHT_TAIL, parent);
        else if (*end == '<' || *end == '(')
            take_arguments(parser, depth, first);
        else
            break;
    }
    return first;
}

/* Returns the first word of its own name. */
static guint take_qualified_name(Parser *parser, guint depth, guint parent)
{
    parser->failed |= depth > DEEPEST;
    guint first = take_component(parser, depth, parent, WEIGHT_OWN), own = first, last = first;
    while (!parser->failed && g_str_has_prefix(parser->next, "::")) {
        const char *text = parser->next + strlen("::");
        bool is_call = g_str_has_prefix(text, "operator()"), is_chosen = !is_call && *text != '{';
        take_span(parser, strlen("::"), is_chosen ? last : parser->result.parts->len);
        last = take_component(parser, depth, parent, is_call ? WEIGHT_CALL : WEIGHT_OWN);
        own = is_chosen ? last : own;
    }
    guint scope_weight = depth * WEIGHTS_PER_DEPTH + WEIGHT_SCOPE;
    for (NamePart *part = part_at(parser, first); part < part_at(parser, own); part++)
        part->weight = MAX(part->weight, scope_weight);
    return own;
}

/* Where the own name begins, if `start` has scopes that end in dots, as Python's Outer.run.<locals>.key; else NULL. */
static const char *dotted_own_name(const char *start, const char *end)
{
    const char *own = NULL;
    for (const char *at = start; at < end; at++) {
        bool follows_dot = at > start && at[-1] == '.';
        if (*at == '<' ? !follows_dot : strchr("+:(/", *at) || (follows_dot && g_ascii_isdigit(*at)))
            return NULL;
        own = follows_dot && *at != '<' ? at : own;
    }
    return own;
}

static bool take_dotted_name(Parser *parser)
{
    const char *end = strchrnul(parser->next, ' '), *own = dotted_own_name(parser->next, end);
    if (!own || (*end && !begins_tail(end)))
        return false;
    take_words(parser, own, WEIGHT_SCOPE, NO_PART);
    take_words(parser, end, WEIGHT_OWN, NO_PART);
    if (*end)
        take_words(parser, end + strlen(end), WEIGHT_TAIL, NO_PART);
    return true;
}

static guint tag_length(const char *name)
{
    const char *end = name[0] == '[' ? name + strcspn(name, " ") : NULL;
    return end && *end && end[-1] == ']' && end - name < LONGEST_WORD ? end + 1 - name : 0;
}

NameParts name_parts_split(const char *name)
{
    Parser parser = {.result = {g_array_sized_new(FALSE, FALSE, sizeof(NamePart), 8),
                                g_array_sized_new(FALSE, FALSE, sizeof(NameSpan), 16), tag_length(name)},
                     .next = name};
    guint tags = parser.result.tag_length > 0;
    if (tags)
        take_words(&parser, name + parser.result.tag_length, WEIGHT_OWN, NO_PART);
    const char *start = parser.next;
    bool is_label = *start == '<' && !g_str_has_prefix(after_match(start, '>'), "::");
    if (!is_label && !take_dotted_name(&parser))
        take_qualified_name(&parser, 0, NO_PART);
    if (parser.failed || *parser.next) {
        g_array_set_size(parser.result.parts, tags);
        g_array_set_size(parser.result.spans, tags);
        parser.next = start;
        take_words(&parser, start + strlen(start), WEIGHT_OWN, NO_PART);
    }
    return parser.result;
}

void name_parts_clear(NameParts *parts)
{
    g_clear_pointer(&parts->parts, g_array_unref);
    g_clear_pointer(&parts->spans, g_array_unref);
}

char *name_without_arguments(const char *name)
{
    g_auto(NameParts) split = name_parts_split(name);
    GString *kept = g_string_new(NULL);
    for (guint i = 0; i < split.parts->len; i++) {
        const NamePart *part = &g_array_index(split.parts, NamePart, i);
        if (part->parent != NO_PART || part->is_brackets || part->weight == WEIGHT_TAIL)
            continue;
        g_string_append(kept, kept->len && i == part->first_word && part->text[-1] != '.' ? "::" : "");
        g_string_append_len(kept, part->text, part->length);
    }
    /* `operator< <int>` has a blank before its brackets. */
    return g_strchomp(g_string_free(kept, FALSE));
}
