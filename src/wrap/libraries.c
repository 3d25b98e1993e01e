#include "wrap/libraries.h"

#include "wire/dynamic.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers

#ifdef __x86_64__
enum { WORD = R_X86_64_64, GLOB_DAT = R_X86_64_GLOB_DAT, JUMP_SLOT = R_X86_64_JUMP_SLOT };
#else
enum { WORD = R_AARCH64_ABS64, GLOB_DAT = R_AARCH64_GLOB_DAT, JUMP_SLOT = R_AARCH64_JUMP_SLOT };
#endif

typedef struct {
    hr_library_test *test;
    const void *argument;
    hr_library library;
} search;

static int library_try(struct dl_phdr_info *loaded, size_t size, void *argument)
{
    (void)size;
    search *self = argument;
    hr_library *library = &self->library;
    *library = (hr_library){.path = loaded->dlpi_name,
                            .index = library->index + 1,
                            .base = loaded->dlpi_addr,
                            .segments = loaded->dlpi_phdr,
                            .segment_count = loaded->dlpi_phnum};
    for (size_t i = 0; i < library->segment_count; i++) {
        const Elf64_Phdr *segment = &library->segments[i];
        uintptr_t start = library->base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            library->dynamic = (const Elf64_Dyn *)start;
        if (segment->p_type == PT_LOAD) {
            library->start = library->end ? library->start : start;
            library->end = start + segment->p_memsz;
        }
    }
    return library->dynamic && self->test(library, self->argument);
}

bool hr_library_find(hr_library_test *test, const void *argument, hr_library *found)
{
    search self = {test, argument, .library.index = SIZE_MAX};
    bool is_found = dl_iterate_phdr(library_try, &self);
    if (is_found && found)
        *found = self.library;
    return is_found;
}

static bool holds(const hr_library *library, const void *address)
{
    return hr_library_holds(library, (uintptr_t)address);
}

bool hr_library_at(uintptr_t address, hr_library *found)
{
    return hr_library_find(holds, (const void *)address, found);
}

static hr_dynamic dynamic_of(const hr_library *library)
{
    return (hr_dynamic){library->base, library->dynamic};
}

void *hr_library_symbol(const hr_library *library, const char *name)
{
    return hr_dynamic_symbol(dynamic_of(library), name);
}

static bool defines(const hr_library *library, const void *name)
{
    return hr_library_symbol(library, name) != NULL;
}

void *hr_libraries_symbol(const char *name)
{
    hr_library library;
    return hr_library_find(defines, name, &library) ? hr_library_symbol(&library, name) : NULL;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *hr_library_name(const hr_library *library)
{
    uintptr_t offset = hr_dynamic_value(dynamic_of(library), DT_SONAME);
    return last_part(offset
                         ? (const char *)hr_dynamic_table(dynamic_of(library), DT_STRTAB) + offset
                         : library->path);
}

bool hr_library_needs(const hr_library *library, const char *name)
{
    const char *names = hr_dynamic_table(dynamic_of(library), DT_STRTAB);
    for (const Elf64_Dyn *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strcmp(last_part(names + entry->d_un.d_val), name) == 0)
            return true;
    return false;
}

bool hr_library_references_visit(const hr_library *library, hr_reference_visitor *visit,
                                 void *argument)
{
    const Elf64_Sym *symbols = hr_dynamic_table(dynamic_of(library), DT_SYMTAB);
    const char *names = hr_dynamic_table(dynamic_of(library), DT_STRTAB);
    const struct {
        const Elf64_Rela *entries;
        size_t first, bytes;
    } tables[] = {
        {hr_dynamic_table(dynamic_of(library), DT_JMPREL), 0,
         hr_dynamic_value(dynamic_of(library), DT_PLTRELSZ)},
        {hr_dynamic_table(dynamic_of(library), DT_RELA),
         hr_dynamic_value(dynamic_of(library), DT_RELACOUNT),
         hr_dynamic_value(dynamic_of(library), DT_RELASZ)},
    };
    for (size_t t = 0; t < sizeof tables / sizeof *tables; t++) {
        size_t count = tables[t].entries ? tables[t].bytes / sizeof(Elf64_Rela) : 0;
        for (size_t i = tables[t].first; i < count; i++) {
            const Elf64_Rela *entry = &tables[t].entries[i];
            uint32_t type = ELF64_R_TYPE(entry->r_info);
            if (type != JUMP_SLOT && type != GLOB_DAT && type != WORD)
                continue;
            hr_reference reference = {names + symbols[ELF64_R_SYM(entry->r_info)].st_name,
                                      (uintptr_t *)(library->base + entry->r_offset), entry,
                                      type == JUMP_SLOT};
            if (visit(library, &reference, argument))
                return true;
        }
    }
    return false;
}

/* As the loader left it, which makes only the whole pages of the RELRO segment read-only. */
static int protection_at(const hr_library *library, uintptr_t address, uintptr_t page_bytes)
{
    int protection = PROT_NONE;
    for (size_t i = 0; i < library->segment_count; i++) {
        const Elf64_Phdr *segment = &library->segments[i];
        uintptr_t start = library->base + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address / page_bytes >= start / page_bytes &&
            address / page_bytes < end / page_bytes)
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

bool hr_library_write(const hr_library *library, const void *word, uintptr_t value)
{
    uintptr_t address = (uintptr_t)word, page_bytes = (uintptr_t)getpagesize();
    void *page = (void *)(address - address % page_bytes);
    int protection = protection_at(library, address, page_bytes);
    bool is_sealed = !(protection & PROT_WRITE);
    if (protection == PROT_NONE || address % sizeof value != 0 ||
        (is_sealed && mprotect(page, page_bytes, protection | PROT_WRITE) != 0))
        return false;
    __atomic_store_n((uintptr_t *)address, value, __ATOMIC_RELEASE);
    if (is_sealed)
        mprotect(page, page_bytes, protection);
    return true;
}

// NOLINTEND(performance-no-int-to-ptr)
