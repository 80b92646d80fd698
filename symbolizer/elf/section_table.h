/* Gives an ELF image in memory a section table, so that libelf and libdw can read data that came without one. */
#pragma once
#include <elf.h>
#include <glib.h>

typedef struct {
    const char *name;
    Elf64_Shdr header; /* Its offset counts from the start of the image. */
} NamedSection;

/* `image` starts with a 64-bit ELF header in this machine's byte order. The NamedSections are numbered from 1. */
void section_table_append(GByteArray *image, const GArray *sections);
