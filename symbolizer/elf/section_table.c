#include "symbolizer/elf/section_table.h"

void section_table_append(GByteArray *image, const GArray *sections)
{
    g_autoptr(GArray) headers = g_array_new(FALSE, TRUE, sizeof(Elf64_Shdr));
    g_array_set_size(headers, 1);
    Elf64_Shdr names = {.sh_type = SHT_STRTAB, .sh_offset = image->len};
    g_byte_array_append(image, (const guint8 *)"", 1);
    for (guint i = 0; i < sections->len; i++) {
        NamedSection section = g_array_index(sections, NamedSection, i);
        section.header.sh_name = image->len - names.sh_offset;
        g_array_append_val(headers, section.header);
        g_byte_array_append(image, (const guint8 *)section.name, strlen(section.name) + 1);
    }
    names.sh_size = image->len - names.sh_offset;
    g_array_append_val(headers, names);

    static const guint8 padding[sizeof(Elf64_Off)];
    g_byte_array_append(image, padding, -image->len % sizeof padding);
    Elf64_Ehdr *header = (Elf64_Ehdr *)image->data;
    header->e_shoff = image->len;
    header->e_shentsize = sizeof(Elf64_Shdr);
    header->e_shnum = headers->len;
    header->e_shstrndx = headers->len - 1;
    g_byte_array_append(image, (const guint8 *)headers->data, headers->len * sizeof(Elf64_Shdr));
}
