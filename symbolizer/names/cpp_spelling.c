#include "symbolizer/names/cpp_spelling.h"

#include <string.h>

#include "symbolizer/names/cpp_library.h"

enum { NESTING_LIMIT = 128, READABLE_LENGTH = 200, DEEPEST_ELISION = 6 };

typedef struct {
    const char *next;
    bool is_signature, failed;
    int nesting;
} Parser;

/* One type, value or function name as far as it has been written. */
typedef struct {
    GString *text;
    size_t name_start; /* Of the qualified name that the text ends in. */
    size_t lambda_end; /* If that name ends in a lambda or one of its members, where the lambda ends. */
    const char *word;  /* The last identifier, in the input. */
    bool repeats_word; /* That identifier repeats the one before, as a constructor's does. */
    bool owes_const;   /* gcc writes `const` before a type, and the demangler after. */
} Item;

static GPtrArray *list_parse(Parser *parser, char closer);

static inline bool skip(Parser *parser, const char *prefix)
{
    if (*parser->next != *prefix || strncmp(parser->next, prefix, strlen(prefix)) != 0)
        return false;
    parser->next += strlen(prefix);
    return true;
}

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c == '~' || (c & 0x80);
}

static char last_character(const Item *item)
{
    return item->text->len ? item->text->str[item->text->len - 1] : '\0';
}

static void const_pay(Item *item)
{
    if (item->owes_const)
        g_string_append(item->text, " const");
    item->owes_const = false;
}

static void name_begin(Item *item, char first)
{
    char last = last_character(item);
    if (last == ':')
        return;
    bool is_cast_number = last == ')' && g_ascii_isdigit(first);
    if (!is_cast_number && (is_word_character(last) || (last && strchr(">*&)}]", last))))
        g_string_append_c(item->text, ' ');
    item->name_start = item->text->len;
}

static void list_write(Item *item, char opener, const GPtrArray *list, char closer)
{
    g_string_append_c(item->text, opener);
    for (guint i = 0; i < list->len; i++)
        g_string_append(g_string_append(item->text, i ? ", " : ""), list->pdata[i]);
    g_string_append_c(item->text, closer);
}

static void operator_parse(Parser *parser, Item *item)
{
    static const char *const symbols[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()",
                                          "[]",  "<",   ">",   ",",   "&&", "&=", "&",  "*=", "*",  "\"\""};
    const char *start = parser->next;
    for (size_t i = 0; i < G_N_ELEMENTS(symbols) && !skip(parser, symbols[i]); i++)
        continue;
    g_string_append_len(item->text, start, parser->next - start);
}

static void word_parse(Parser *parser, Item *item)
{
    static const char *const respellings[][2] = {
        {"long long unsigned int", "unsigned long long"}, {"long long int", "long long"},
        {"long unsigned int", "unsigned long"},           {"long int", "long"},
        {"short unsigned int", "unsigned short"},         {"short int", "short"},
        {"__int128 unsigned", "unsigned __int128"},       {"decltype(nullptr)", "std::nullptr_t"}};
    if (!item->text->len && skip(parser, "const ")) {
        item->owes_const = true;
        return;
    }
    name_begin(item, *parser->next);
    for (size_t i = 0; i < G_N_ELEMENTS(respellings); i++) {
        if (*parser->next == respellings[i][0][0] && skip(parser, respellings[i][0])) {
            g_string_append(item->text, respellings[i][1]);
            return;
        }
    }
    const char *word = parser->next;
    while (is_word_character(*parser->next))
        parser->next++;
    size_t length = parser->next - word;
    if (cpp_library_is_version(item->text->str + item->name_start, word, length) && skip(parser, "::"))
        return;
    item->repeats_word = item->word && strncmp(item->word, word, length) == 0 && !is_word_character(item->word[length]);
    item->word = word;
    bool is_lambda = g_str_has_prefix(word, "$_") && g_ascii_isdigit(word[2]); /* As clang numbers local ones. */
    if (is_lambda && parser->is_signature)
        g_string_append_printf(item->text, "{lambda%.*s}", (int)length, word);
    else if (is_lambda)
        item->lambda_end = g_string_append(item->text, "{lambda}")->len;
    else if (g_ascii_isdigit(word[0]) && !parser->is_signature) /* Only the demangler writes suffixes. */
        g_string_append_len(item->text, word, (gssize)strspn(word, "0123456789abcdefx"));
    else
        g_string_append_len(item->text, word, (gssize)length);
    if (length == strlen("operator") && g_str_has_prefix(word, "operator"))
        operator_parse(parser, item);
}

/* What follows `{lambda` from the demangler or `<lambda` from gcc. */
static void lambda_parse(Parser *parser, Item *item, char closer)
{
    name_begin(item, '{');
    g_string_append(item->text, "{lambda");
    if (skip(parser, "<"))
        g_ptr_array_unref(list_parse(parser, '>'));
    g_autoptr(GPtrArray) parameters = skip(parser, "(") ? list_parse(parser, ')') : NULL;
    const char *end = strchrnul(parser->next, closer);
    /* A number or position tells more than the parameters do. */
    if (parser->is_signature && end == parser->next && parameters)
        list_write(item, '(', parameters, ')');
    else if (parser->is_signature)
        g_string_append_len(item->text, parser->next, end - parser->next);
    g_string_append_c(item->text, '}');
    item->lambda_end = parser->is_signature ? 0 : item->text->len;
    parser->failed |= !*end;
    parser->next = *end ? end + 1 : end;
    skip(parser, " mutable");
}

static void template_parse(Parser *parser, Item *item)
{
    g_autoptr(GPtrArray) arguments = list_parse(parser, '>');
    const char *template = item->text->str + item->name_start;
    /* The template arguments of the library's constructors mostly choose among overloads, and gcc leaves some out. */
    if (!parser->is_signature && item->repeats_word && g_str_has_prefix(template, "std::"))
        return;
    cpp_library_drop_defaults(template, arguments);
    g_autofree char *alias = cpp_library_alias(template, arguments);
    /* libstdc++'s algorithms wrap each comparison and predicate. The wrapper is dropped only where it is an
     * argument. */
    if (!parser->is_signature && parser->nesting > 0 && arguments->len == 1 &&
        g_str_has_prefix(template, "__gnu_cxx::__ops::_") && *parser->next != ':')
        alias = alias ? alias : g_strdup(arguments->pdata[0]);
    if (alias) {
        g_string_append(g_string_truncate(item->text, item->name_start), alias);
        return;
    }
    if (last_character(item) == '<')
        g_string_append_c(item->text, ' ');
    list_write(item, '<', arguments, '>');
}

/* gcc writes what is local to a lambda without the lambda's operator. */
static void scope_close(Item *item)
{
    if (item->lambda_end && item->lambda_end < item->text->len) {
        if (g_str_has_prefix(item->text->str + item->lambda_end, "::operator()"))
            g_string_truncate(item->text, item->lambda_end);
        item->lambda_end = 0;
    }
    g_string_append(item->text, "::");
}

/* A parameter list, a cast, or part of an expression or of a pointer's type. */
static void parenthesis_parse(Parser *parser, Item *item)
{
    g_autoptr(GPtrArray) list = list_parse(parser, ')');
    Parser ahead = *parser;
    while (skip(&ahead, " const") || skip(&ahead, " volatile") || skip(&ahead, " &&") || skip(&ahead, " &"))
        continue;
    if (g_str_has_prefix(ahead.next, "::")) {
        if (parser->is_signature) {
            list_write(item, '(', list, ')');
            g_string_append_len(item->text, parser->next, ahead.next - parser->next);
        }
        *parser = ahead;
        return;
    }
    bool is_number_cast =
        !item->text->len && list->len == 1 && (g_ascii_isdigit(*parser->next) || *parser->next == '-');
    if (is_number_cast && !parser->is_signature &&
        g_strv_contains((const char *[]){"char", "signed char", "unsigned char", "short", "unsigned short", NULL},
                        list->pdata[0]))
        return;
    const_pay(item);
    if (parser->nesting && item->text->len && last_character(item) != ')')
        g_string_append_c(item->text, ' ');
    list_write(item, '(', list, ')');
}

/* gcc writes a character where the demangler writes its number. */
static void character_parse(Parser *parser, Item *item)
{
    const char *start = parser->next;
    while (*parser->next && *parser->next != '\'')
        parser->next += parser->next[0] == '\\' && parser->next[1] ? 2 : 1;
    g_autofree char *escaped = g_strndup(start, parser->next - start);
    parser->failed |= !skip(parser, "'");
    g_autofree char *character = parser->failed ? g_strdup("") : g_strcompress(escaped);
    g_string_append_printf(item->text, "%s%d", parser->is_signature ? "(char)" : "", character[0]);
}

static void token_parse(Parser *parser, Item *item)
{
    char last = last_character(item);
    if (is_word_character(*parser->next)) {
        word_parse(parser, item);
    } else if (skip(parser, "(anonymous namespace)") || skip(parser, "{anonymous}")) {
        name_begin(item, '(');
        g_string_append(item->text, "(anonymous namespace)");
    } else if (skip(parser, "::")) {
        scope_close(item);
    } else if (skip(parser, "{lambda")) {
        lambda_parse(parser, item, '}');
    } else if ((!last || last == ':') && skip(parser, "<lambda")) {
        lambda_parse(parser, item, '>');
    } else if (g_str_has_prefix(parser->next, "[abi:")) {
        /* libc++ tags every function with its version; only libstdc++ has twins that differ in nothing else. */
        if (parser->is_signature && g_str_has_prefix(parser->next, "[abi:cxx11]"))
            g_string_append(item->text, "[abi:cxx11]");
        parser->next = strchrnul(parser->next, ']');
        parser->failed |= !skip(parser, "]");
    } else if ((last != ')' || g_str_has_suffix(item->text->str, "operator()")) && skip(parser, "<")) {
        template_parse(parser, item);
    } else if (skip(parser, "(")) {
        parenthesis_parse(parser, item);
    } else if (skip(parser, "'")) {
        character_parse(parser, item);
    } else if (skip(parser, " ")) {
        if (last == ')' && *parser->next == '&')
            g_string_append_c(item->text, ' ');
    } else {
        if (strchr("*&[", *parser->next))
            const_pay(item);
        g_string_append_c(item->text, *parser->next++);
    }
}

static char *item_parse(Parser *parser, char closer)
{
    Item item = {.text = g_string_sized_new(READABLE_LENGTH)};
    while (!parser->failed && *parser->next && *parser->next != closer && !(closer && *parser->next == ','))
        token_parse(parser, &item);
    const_pay(&item);
    return g_string_free(item.text, FALSE);
}

/* Parses up to and including `closer`. An empty pack gives no element. */
static GPtrArray *list_parse(Parser *parser, char closer)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    parser->failed |= ++parser->nesting > NESTING_LIMIT;
    do {
        g_autofree char *element = item_parse(parser, closer);
        if (element[0])
            g_ptr_array_add(list, g_steal_pointer(&element));
    } while (!parser->failed && skip(parser, ","));
    parser->failed |= !skip(parser, (char[]){closer, '\0'});
    parser->nesting--;
    return list;
}

/* NULL if `text` does not parse. */
static char *spell(const char *text, bool is_signature)
{
    Parser parser = {.next = text, .is_signature = is_signature};
    g_autofree char *spelt = item_parse(&parser, '\0');
    return parser.failed || !spelt[0] ? NULL : g_steal_pointer(&spelt);
}

/* Replaces template arguments that lie more than `limit` deep. */
static char *elide(const char *name, int limit)
{
    Item kept = {.text = g_string_new(NULL)};
    Parser parser = {.next = name};
    for (int depth = 0; *parser.next;) {
        size_t length = kept.text->len;
        char c = *parser.next;
        if (skip(&parser, "operator"))
            operator_parse(&parser, &(Item){.text = g_string_append(kept.text, "operator")});
        else
            g_string_append_c(kept.text, *parser.next++);
        depth -= c == '>';
        if (depth > limit)
            g_string_truncate(kept.text, length);
        if (c == '<' && depth++ == limit)
            g_string_append(kept.text, "...");
    }
    return g_string_free(kept.text, FALSE);
}

char *cpp_spell_name(const char *text)
{
    char *name = spell(text, false);
    if (!name)
        return g_strdup(text);
    for (int limit = DEEPEST_ELISION; limit > 0 && strlen(name) > READABLE_LENGTH; limit--) {
        g_autofree char *longer = name;
        name = elide(longer, limit);
    }
    return name;
}

char *cpp_spell_signature(const char *text)
{
    char *signature = spell(text, true);
    return signature ? signature : g_strdup(text);
}
