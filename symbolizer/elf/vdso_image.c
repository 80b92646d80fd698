#include "symbolizer/elf/vdso_image.h"

#include <elf.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_IMAGE_BYTES = 64 << 10 };

static int open_copy(const void *image, size_t size)
{
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, image, size) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* The image ends with its section table. */
int vdso_image_open_own(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return image ? open_copy(image, image->e_shoff + image->e_shnum * image->e_shentsize) : -1;
}

static ssize_t read_process_file(uint32_t pid, const char *name, void *bytes, size_t size, off_t offset)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t done = fd < 0 ? -1 : pread(fd, bytes, size, offset);
    if (fd >= 0)
        close(fd);
    return done;
}

int vdso_image_open_32_bit(uint32_t pid)
{
    Elf32_auxv_t entries[64] = {0};
    read_process_file(pid, "auxv", entries, sizeof entries, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        if (entries[i].a_type != AT_SYSINFO_EHDR)
            continue;
        g_autofree uint8_t *image = g_malloc(MAX_IMAGE_BYTES);
        ssize_t size = read_process_file(pid, "mem", image, MAX_IMAGE_BYTES, entries[i].a_un.a_val);
        return size > 0 ? open_copy(image, size) : -1;
    }
    return -1;
}
