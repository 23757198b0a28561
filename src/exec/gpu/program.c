#include "exec/gpu/program.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Gives `len` bytes and a zero after them, for free(); or NULL. */
static void *read_part(int file, size_t offset, size_t len)
{
    char *bytes = len < 1 << 24 ? calloc(1, len + 1) : NULL;
    if (bytes && pread(file, bytes, len, (off_t)offset) == (ssize_t)len)
        return bytes;
    free(bytes);
    return NULL;
}

static bool has_section(int file, const char *name)
{
    ElfW(Ehdr) header;
    if (pread(file, &header, sizeof header, 0) != sizeof header || header.e_shstrndx >= header.e_shnum)
        return false;
    ElfW(Shdr) *sections = read_part(file, header.e_shoff, header.e_shnum * sizeof *sections);
    if (!sections)
        return false;
    size_t len = sections[header.e_shstrndx].sh_size;
    char *names = read_part(file, sections[header.e_shstrndx].sh_offset, len);
    bool found = false;
    for (int i = 0; names && i < header.e_shnum; i++)
        found |= sections[i].sh_name < len && strcmp(names + sections[i].sh_name, name) == 0;
    free(names);
    free(sections);
    return found;
}

bool fsp_program_has_cuda(void)
{
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool found = has_section(file, ".nvFatBinSegment");
    close(file);
    return found;
}
