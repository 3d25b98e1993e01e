#include "launch/symbols/plt.h"

#include "base/string_list.h"
#include "platform/elf_file.h"

#include <string.h>

static bool is_aarch64(Elf *elf)
{
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) && header.e_machine == EM_AARCH64;
}

/* The address that the `adrp x16` and `ldr x17` near the start of an AArch64 stub read, or 0. */
static uint64_t aarch64_slot(Elf *elf, uint64_t start, uint64_t stub_bytes)
{
    size_t size;
    const uint8_t *code = hr_elf_bytes(elf, start, &size);
    for (size_t at = 0; code && size >= stub_bytes && at + 8 <= stub_bytes; at += 4) {
        uint32_t pair[2];
        memcpy(pair, code + at, sizeof pair);
        if ((pair[0] & 0x9f00001f) != 0x90000010 || (pair[1] & 0xffc003ff) != 0xf9400211)
            continue;
        uint64_t pages = (pair[0] >> 3 & 0x1ffffc) | (pair[0] >> 29 & 3), sign = 1 << 20;
        return (((start + at) >> 12) + (pages ^ sign) - sign) * 4096 + (pair[1] >> 7 & 0x7ff8);
    }
    return 0;
}

uint64_t hr_plt_stub_bytes(Elf *elf, const GElf_Shdr *section)
{
    const char *name = hr_elf_section_name(elf, section);
    if (gelf_getclass(elf) != ELFCLASS64 ||
        (!hr_starts_with(name, ".plt") && strcmp(name, ".iplt") != 0))
        return 0;
    /* With landing pads or signatures they have 24 bytes, and are left without names. */
    if (is_aarch64(elf))
        return aarch64_slot(elf, section->sh_addr + 48, 8) || section->sh_size <= 48 ? 16 : 0;
    if (section->sh_entsize == 8 || section->sh_entsize == 16)
        return section->sh_entsize;
    /* Not every linker states the size. A short stub is an indirect jump and a two-byte no-op. */
    size_t size;
    const uint8_t *code = hr_elf_bytes(elf, section->sh_addr, &size);
    return size >= 8 && memcmp(code, "\xff\x25", 2) == 0 && memcmp(code + 6, "\x66\x90", 2) == 0
               ? 8
               : 16;
}

/* The address that an x86-64 stub's `jmp *slot(%rip)` reads, or 0. */
static uint64_t x86_slot(Elf *elf, uint64_t start, uint64_t stub_bytes)
{
    size_t size, at = 0;
    const uint8_t *code = hr_elf_bytes(elf, start, &size);
    if (!code || size < stub_bytes)
        return 0;
    at += memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    at += memcmp(code + at, "\x41\xbb", 2) == 0 ? 6 : 0;    /* mold's mov $index, %r11d */
    at += at < stub_bytes && code[at] == 0xf2 ? 1 : 0;      /* bnd */
    if (at + 6 > stub_bytes || memcmp(code + at, "\xff\x25", 2) != 0)
        return 0;
    int32_t displacement;
    memcpy(&displacement, code + at + 2, sizeof displacement);
    return start + at + 6 + (uint64_t)(int64_t)displacement;
}

/* The two processors number their relocations apart. */
static bool is_indirect(uint64_t type)
{
    return type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE;
}

static void slots_index(hr_plt *plt)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(plt->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        for (size_t row = 0; data && row < data->d_size / sizeof(Elf64_Rela); row++) {
            const Elf64_Rela *relocation = (const Elf64_Rela *)data->d_buf + row;
            uint64_t type = ELF64_R_TYPE(relocation->r_info);
            if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
                type == R_AARCH64_JUMP_SLOT || is_indirect(type))
                HR_PUSH(plt->slots,
                        (hr_keyed){relocation->r_offset, elf_ndxscn(section) << 32 | row});
        }
    }
    hr_keyed_sort(&plt->slots);
    plt->indexed = true;
}

hr_plt_stub hr_plt_stub_at(hr_plt *plt, uint64_t start, uint64_t stub_bytes)
{
    hr_plt_stub stub = {.span = {start, start + stub_bytes}};
    uint64_t slot = (is_aarch64(plt->elf) ? aarch64_slot : x86_slot)(plt->elf, start, stub_bytes);
    if (!plt->indexed)
        slots_index(plt);
    size_t rank = hr_keyed_rank(&plt->slots, slot);
    if (!slot || rank == 0 || plt->slots.items[rank - 1].key != slot)
        return stub;
    uint64_t where = plt->slots.items[rank - 1].value;
    Elf_Scn *relocations = elf_getscn(plt->elf, where >> 32);
    GElf_Shdr header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    if (!gelf_getshdr(relocations, &header) ||
        !gelf_getrela(elf_getdata(relocations, NULL), (int)(uint32_t)where, &relocation))
        return stub;
    Elf_Scn *symbols = elf_getscn(plt->elf, header.sh_link);
    if (is_indirect(GELF_R_TYPE(relocation.r_info)))
        stub.resolver = (uint64_t)relocation.r_addend;
    else if (gelf_getshdr(symbols, &header) &&
             gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation.r_info), &symbol))
        stub.callee = elf_strptr(plt->elf, header.sh_link, symbol.st_name);
    return stub;
}
