#include "symbolizer/elf/probes.h"

#include "base/byte_reader.h"
#include "base/isa/instruction.h"

/* A probe is a nop. Since it seldom runs, a compiler may move it out of its function, with a jump back after it. */
static uint64_t follow_jump_back(const ObjectFile *file, uint64_t probe)
{
    Machine machine = machine_from_elf(file->header.e_machine);
    uint8_t code[2 * MAX_INSTRUCTION_BYTES];
    size_t size = object_file_read_code(file, probe, code, sizeof code);
    IsaInstruction nop, next;
    bool jumps = isa_decode(machine, code, size, &nop) &&
                 isa_decode(machine, code + nop.length, size - nop.length, &next) && next.flow == FLOW_JUMP;
    return jumps ? isa_target(&next, probe + nop.length) : probe;
}

uint64_t probe_find_code(const ObjectFile *file, const char *provider, const char *name)
{
    Elf_Data *data = object_file_read_section(object_file_find_section(file, ".note.stapsdt", NULL));
    size_t word = gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT), owner, body;
    GElf_Nhdr header;
    for (size_t next = 0; data && (next = gelf_getnote(data, next, &header, &owner, &body));) {
        ByteReader note = {.next = (const uint8_t *)data->d_buf + body, .left = header.n_descsz};
        uint64_t address = byte_reader_unsigned(&note, word);
        byte_reader_take(&note, 2 * word); /* A base address and a semaphore. */
        if (strcmp(byte_reader_string(&note), provider) == 0 && strcmp(byte_reader_string(&note), name) == 0)
            return follow_jump_back(file, address);
    }
    return 0;
}
