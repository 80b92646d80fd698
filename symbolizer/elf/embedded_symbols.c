#include "symbolizer/elf/embedded_symbols.h"

#include <lzma.h>

enum { UNPACKED_SIZE_LIMIT = 512 << 20, DECODER_MEMORY_LIMIT = 128 << 20, BLOCK_BYTES = 64 * 1024 };

static GBytes *xz_unpack(const Elf_Data *packed)
{
    g_autoptr(GByteArray) unpacked = g_byte_array_new();
    lzma_stream stream = {.next_in = packed->d_buf, .avail_in = packed->d_size};
    lzma_ret status = lzma_stream_decoder(&stream, DECODER_MEMORY_LIMIT, 0);
    while (status == LZMA_OK && unpacked->len < UNPACKED_SIZE_LIMIT) {
        g_byte_array_set_size(unpacked, stream.total_out + BLOCK_BYTES);
        stream.next_out = unpacked->data + stream.total_out;
        stream.avail_out = BLOCK_BYTES;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    g_byte_array_set_size(unpacked, stream.total_out);
    lzma_end(&stream);
    return status == LZMA_STREAM_END ? g_byte_array_free_to_bytes(g_steal_pointer(&unpacked)) : NULL;
}

ObjectFile *embedded_symbols_open(const ObjectFile *binary, Damage *damage)
{
    Elf_Scn *section = object_file_find_section(binary, ".gnu_debugdata", NULL);
    if (!section)
        return NULL;
    const Elf_Data *packed = object_file_read_section(section);
    g_autoptr(GBytes) image = packed ? xz_unpack(packed) : NULL;
    g_autoptr(ObjectFile) file = image ? object_file_from_bytes(image, binary->path) : NULL;
    /* Distributions often leave the build-id note out of the embedded file. */
    BuildId id = file ? object_file_build_id(file) : (BuildId){0};
    if (file && (!id.size || build_id_equal(id, object_file_build_id(binary))))
        return g_steal_pointer(&file);
    damage_note(damage, "its .gnu_debugdata is damaged or from another build");
    return NULL;
}
