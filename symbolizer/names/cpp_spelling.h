/* One short spelling for C++ names, whether the demangler or a compiler's debug information wrote them. Thread-safe. */
#pragma once

/* For a row: with no parameter lists or ABI tags, every lambda as `{lambda}`, and the deepest template arguments of a
 * very long name as `...`. Text that does not parse is kept as it is. The caller frees the result. */
char *cpp_spell_name(const char *text);

/* As cpp_spell_name, but it keeps whatever tells one function from another. */
char *cpp_spell_signature(const char *text);
