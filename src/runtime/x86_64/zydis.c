#include "runtime/x86_64/zydis.h"

#include "runtime/descriptors.h"
#include "runtime/loader.h"
#include "runtime/memory.h"
#include "runtime/x86_64/switch.h"
#include "wire/dynamic.h"

#include <cpuid.h>
#include <linux/limits.h>

/* The compiler calls these two as well. The C library's would change vector registers. */

__attribute__((visibility("hidden"))) void *memcpy(void *to, const void *from, size_t bytes)
{
    void *at = to;
    __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(bytes) : : "memory");
    return to;
}

__attribute__((visibility("hidden"))) void *memset(void *to, int value, size_t bytes)
{
    void *at = to;
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(bytes) : "a"(value) : "memory");
    return to;
}

/* Stands for all else that it imports: what its formatter calls, and the ends of failed checks. */
static void never_called(void)
{
    __builtin_trap();
}

static uintptr_t import_find(const char *name)
{
    if (hr_text_equals(name, "memcpy") || hr_text_equals(name, "__memcpy_chk"))
        return (uintptr_t)memcpy;
    if (hr_text_equals(name, "memset") || hr_text_equals(name, "__memset_chk"))
        return (uintptr_t)memset;
    return (uintptr_t)never_called;
}

static bool segment_map(uintptr_t bias, const Elf64_Phdr *segment, long fd)
{
    size_t slack = segment->p_vaddr % HR_PAGE_BYTES;
    uint8_t *start = (uint8_t *)(bias + segment->p_vaddr), *file_end = start + segment->p_filesz;
    int protection = PROT_READ | ((segment->p_flags & PF_W) ? PROT_WRITE : 0) |
                     ((segment->p_flags & PF_X) ? PROT_EXEC : 0);
    if (hr_syscall(SYS_mmap, start - slack, slack + segment->p_filesz, protection,
                   MAP_PRIVATE | MAP_FIXED, fd, segment->p_offset - slack) < 0)
        return false;
    if (segment->p_memsz > segment->p_filesz)
        memset(file_end, 0, -(uintptr_t)file_end % HR_PAGE_BYTES);
    return true;
}

static hr_dynamic segments_map(long fd)
{
    Elf64_Ehdr elf = {0};
    Elf64_Phdr headers[32] = {0};
    hr_syscall(SYS_pread64, fd, &elf, sizeof elf, 0);
    size_t count = hr_min(elf.e_phnum, sizeof headers / sizeof *headers), bytes = 0;
    hr_syscall(SYS_pread64, fd, headers, count * sizeof *headers, elf.e_phoff);
    for (const Elf64_Phdr *s = headers; s < headers + count; s++)
        bytes = hr_max(bytes, s->p_vaddr + s->p_memsz);
    hr_dynamic section = {(uintptr_t)hr_map_inherited(NULL, bytes, PROT_READ | PROT_WRITE,
                                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                          NULL};
    for (const Elf64_Phdr *s = headers; section.bias && s < headers + count; s++) {
        if (s->p_type == PT_LOAD && !segment_map(section.bias, s, fd))
            return (hr_dynamic){0};
        if (s->p_type == PT_DYNAMIC)
            section.entries = (const Elf64_Dyn *)(section.bias + s->p_vaddr);
    }
    return section;
}

static void library_map(void *section)
{
    char path[PATH_MAX], *end = path + sizeof path;
    hr_text_append(path, end, hr_loader_own_path());
    hr_text_append((char *)hr_text_file_name(path), end, HR_DECODER_NAME);
    long fd = hr_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    *(hr_dynamic *)section = segments_map(fd);
    hr_syscall(SYS_close, fd);
}

static bool relocations_apply(hr_dynamic section, int64_t table_tag, int64_t bytes_tag)
{
    const Elf64_Sym *symbols = hr_dynamic_table(section, DT_SYMTAB);
    const char *strings = hr_dynamic_table(section, DT_STRTAB);
    const Elf64_Rela *table = hr_dynamic_table(section, table_tag);
    for (size_t i = 0, count = hr_dynamic_value(section, bytes_tag) / sizeof *table; i < count;
         i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        uintptr_t *slot = (uintptr_t *)(section.bias + table[i].r_offset);
        switch (ELF64_R_TYPE(table[i].r_info)) {
        case R_X86_64_RELATIVE:
            *slot = section.bias;
            break;
        case R_X86_64_64:
        case R_X86_64_GLOB_DAT:
        case R_X86_64_JUMP_SLOT:
            *slot = symbol->st_shndx == SHN_UNDEF ? import_find(strings + symbol->st_name)
                                                  : section.bias + symbol->st_value;
            break;
        default:
            return false;
        }
        *slot += (uintptr_t)table[i].r_addend;
    }
    return true;
}

/* An even word is the address of a slot. An odd one has a bit for each of the next 63 slots. */
static void packed_relocations_apply(hr_dynamic section)
{
    const int64_t bytes_tag = 35, table_tag = 36; /* DT_RELRSZ and DT_RELR */
    const uint64_t *words = hr_dynamic_table(section, table_tag);
    uintptr_t *next = (uintptr_t *)section.bias;
    for (size_t i = 0; i < hr_dynamic_value(section, bytes_tag) / sizeof *words; i++) {
        if (words[i] % 2 == 0) {
            next = (uintptr_t *)(section.bias + words[i]);
            *next++ += section.bias;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, next++)
            if (words[i] >> bit & 1)
                *next += section.bias;
    }
}

hr_decoder *hr_zydis_load(void)
{
    unsigned eax, ebx, ecx = 0, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
        return NULL;
    hr_dynamic section = {0};
    hr_with_descriptors(library_map, &section);
    if (!section.entries || !relocations_apply(section, DT_RELA, DT_RELASZ) ||
        !relocations_apply(section, DT_JMPREL, DT_PLTRELSZ))
        return NULL;
    packed_relocations_apply(section);
    hr_zydis_decode = hr_dynamic_symbol(section, "ZydisDecoderDecodeFull");
    void *init = hr_dynamic_symbol(section, "ZydisDecoderInit");
    void *memory = hr_map_inherited(NULL, hr_decoder_bytes(), PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!hr_zydis_decode || !init || !memory)
        return NULL;
    return hr_decoder_init(memory, (hr_zydis){init, hr_zydis_decode_keeping_vectors});
}
