#include "symbolizer/elf/code_references.h"

#include <unistd.h>

void code_references_search(const ObjectFile *file, ReferenceSearch *search)
{
    uint64_t budget = file->status.st_size; /* Damaged sections may overlap. */
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_EXECINSTR) ||
            header.sh_size > budget)
            continue;
        budget -= header.sh_size;
        /* Not through libelf, which would keep the code for the whole run. */
        g_autofree uint8_t *code = g_try_malloc(header.sh_size);
        ssize_t size = code ? pread(file->fd, code, header.sh_size, (off_t)header.sh_offset) : 0;
        if (size > 0)
            isa_find_references(machine_from_elf(file->header.e_machine), code, size, header.sh_addr, search);
    }
}
