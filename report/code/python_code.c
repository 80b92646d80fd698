#include "report/code/python_code.h"

#include "base/text/name_lists.h"

#define FROZEN "<frozen "

/* What follows the last lib/python3.N/ of `path`, or NULL. A free-threaded build's folder ends in a t. */
static const char *after_standard_folder(const char *path)
{
    const char *name = g_strrstr(path, "/python3.");
    if (!name)
        return NULL;
    g_autofree char *above = g_strndup(path, name - path);
    const char *end = name + strlen("/python3.");
    end += strspn(end, G_CSET_DIGITS "t");
    return *end == '/' && g_strv_contains(LIST("lib", "lib64"), basename(above)) ? end + 1 : NULL;
}

static const char *after_packages_folder(const char *path)
{
    const char *name = g_strrstr(path, "/site-packages/");
    name = name ? name : g_strrstr(path, "/dist-packages/");
    return name ? strchr(name + 1, '/') + 1 : NULL;
}

PythonHome python_home(const char *path)
{
    if (after_packages_folder(path))
        return PYTHON_HOME_PACKAGES;
    return after_standard_folder(path) || g_str_has_prefix(path, FROZEN) ? PYTHON_HOME_STANDARD : PYTHON_HOME_ELSEWHERE;
}

const char *python_short_path(const char *path)
{
    const char *end = after_packages_folder(path);
    end = end ? end : after_standard_folder(path);
    if (end)
        return end;
    end = basename(path);
    if (end > path && g_strv_contains(LIST("__init__.py", "__main__.py"), end))
        for (end--; end > path && end[-1] != '/';)
            end--;
    return end;
}

char *python_module_name(const char *path)
{
    const char *name = g_str_has_prefix(path, FROZEN) ? path + strlen(FROZEN) : python_short_path(path);
    size_t length = strlen(name);
    for (const char *const *suffix = LIST("/__init__.py", ".py", ">"); *suffix && !name[length]; suffix++)
        length -= g_str_has_suffix(name, *suffix) ? strlen(*suffix) : 0;
    return g_strdelimit(g_strndup(name, length), "/", '.');
}

bool python_file_is_importer(const char *path)
{
    return has_any_prefix(path, LIST(FROZEN "importlib._bootstrap", FROZEN "zipimport>"));
}

const char *python_own_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && dot[1] ? dot + 1 : name;
}

bool python_name_is_private(const char *name)
{
    const char *own = python_own_name(name);
    return strstr(name, "<locals>") || (own[0] == '_' && !g_str_has_suffix(own, "__"));
}
