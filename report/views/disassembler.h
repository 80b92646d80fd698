/* The disassembler, which gives a routine's instructions their text through objdump or nvdisasm from PATH. */
#pragma once
#include "base/text/source_text.h"
#include "report/views/instructions.h"

typedef struct Disassembler Disassembler;

/* `map` is borrowed, and says where else binaries may be. */
Disassembler *disassembler_create(const SourceMap *map);
void disassembler_destroy(Disassembler *disassembler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Disassembler, disassembler_destroy)

/* Adds the unsampled instructions too, if the very binary is at hand. What cannot be done is said in a remark. */
void disassemble(Disassembler *disassembler, Routine *routine);
