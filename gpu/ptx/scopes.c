#include "gpu/ptx/scopes.h"

enum { MAX_SUFFIX_DIGITS = 9 };

void scopes_init(Scopes *scopes)
{
    *scopes = (Scopes){.names = g_hash_table_new(slice_hash, slice_equal),
                       .families = g_hash_table_new(slice_hash, slice_equal)};
}

static GHashTable *table_for(const Scopes *scopes, const Binding *binding)
{
    return binding_is_family(binding) ? scopes->families : scopes->names;
}

static Binding **recent_family(Scopes *scopes, Slice prefix)
{
    size_t last = prefix.length ? (uint8_t)prefix.start[prefix.length - 1] : 0;
    return &scopes->recent_families[(last + 7 * prefix.length) % G_N_ELEMENTS(scopes->recent_families)];
}

static Binding *find_family(Scopes *scopes, Slice prefix)
{
    Binding **recent = recent_family(scopes, prefix);
    size_t same = 0;
    while (*recent && (*recent)->name.length == prefix.length && same < prefix.length &&
           (*recent)->name.start[same] == prefix.start[same])
        same++;
    if (same < prefix.length)
        *recent = g_hash_table_lookup(scopes->families, &prefix);
    return *recent;
}

static void unbind_from(Scopes *scopes, unsigned depth)
{
    while (scopes->newest && scopes->newest->depth >= depth) {
        Binding *binding = scopes->newest;
        scopes->newest = binding->older;
        if (binding_is_family(binding))
            *recent_family(scopes, binding->name) = NULL;
        if (binding->hidden)
            g_hash_table_add(table_for(scopes, binding), binding->hidden);
        else
            g_hash_table_remove(table_for(scopes, binding), binding);
        g_free(binding->members);
        g_free(binding);
    }
}

void scopes_clear(Scopes *scopes)
{
    unbind_from(scopes, 0);
    g_hash_table_unref(scopes->names);
    g_hash_table_unref(scopes->families);
}

void scopes_open(Scopes *scopes)
{
    scopes->depth++;
}

void scopes_close(Scopes *scopes)
{
    unbind_from(scopes, scopes->depth--);
}

void scopes_bind(Scopes *scopes, Binding binding)
{
    GHashTable *table = table_for(scopes, &binding);
    binding.depth = scopes->depth;
    binding.hidden = g_hash_table_lookup(table, &binding);
    binding.older = scopes->newest;
    binding.members = binding_is_family(&binding) ? g_new0(uint32_t, binding.count) : NULL;
    scopes->newest = g_memdup2(&binding, sizeof binding);
    g_hash_table_add(table, scopes->newest);
    if (binding_is_family(&binding))
        *recent_family(scopes, binding.name) = scopes->newest;
}

Binding *scopes_find(Scopes *scopes, Slice name, uint32_t *suffix)
{
    Slice prefix = name;
    *suffix = 0;
    for (uint32_t weight = 1; name.length - prefix.length < MAX_SUFFIX_DIGITS && prefix.length > 1 &&
                              g_ascii_isdigit(prefix.start[prefix.length - 1]);
         weight *= 10)
        *suffix += weight * (prefix.start[--prefix.length] - '0');

    Binding *family = prefix.length < name.length ? find_family(scopes, prefix) : NULL;
    while (family && *suffix >= family->count)
        family = family->hidden && family->hidden->depth < family->depth ? family->hidden : NULL;
    if (family && family->depth == scopes->depth)
        return family;
    Binding *single = g_hash_table_lookup(scopes->names, &name);
    return single && (!family || single->depth >= family->depth) ? single : family;
}
