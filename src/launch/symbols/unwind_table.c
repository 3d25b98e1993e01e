#include "launch/symbols/unwind_table.h"

#include "base/bisect.h"
#include "base/keyed.h"
#include "platform/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

/* A row of .eh_frame_hdr's sorted index, from the address of that section. */
typedef struct {
    int32_t start, entry;
} index_row;

struct hr_unwind_table {
    const unsigned char *ident;
    Elf_Data *frames;
    uint64_t frames_address, index_address;
    const index_row *rows;
    index_row *own_rows;
    size_t count;
};

/* The size of a pointer so encoded; 0 for the encodings that no linker uses here. */
static size_t encoded_bytes(const hr_unwind_table *self, uint8_t encoding)
{
    switch (encoding & 0x07) {
    case DW_EH_PE_absptr:
        return self->ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

/* The letters after a CIE's "z" each take a part of its data. R gives its functions' encoding. */
static uint8_t cie_encoding(const hr_unwind_table *self, const Dwarf_CIE *cie)
{
    size_t at = 0;
    for (const char *letter = cie->augmentation; *letter && at < cie->augmentation_data_size;
         letter++) {
        if (*letter == 'R')
            return cie->augmentation_data[at];
        if (*letter == 'P')
            at += 1 + encoded_bytes(self, cie->augmentation_data[at]);
        else if (*letter == 'L')
            at++;
    }
    return DW_EH_PE_absptr;
}

/* The span of the entry at `offset`, which is empty if it describes no function. */
static hr_span entry_span(const hr_unwind_table *self, Dwarf_Off offset, Dwarf_Off *next)
{
    Dwarf_CFI_Entry entry, common;
    Dwarf_Off ignored;
    if (dwarf_next_cfi(self->ident, self->frames, true, offset, next, &entry) != 0 ||
        dwarf_cfi_cie_p(&entry) ||
        dwarf_next_cfi(self->ident, self->frames, true, entry.fde.CIE_pointer, &ignored, &common) ||
        !dwarf_cfi_cie_p(&common))
        return (hr_span){0};
    uint8_t encoding = cie_encoding(self, &common.cie);
    size_t bytes = encoded_bytes(self, encoding);
    if (entry.fde.end - entry.fde.start < (ptrdiff_t)(2 * bytes))
        return (hr_span){0};
    uint64_t start = 0, length = 0;
    memcpy(&start, entry.fde.start, bytes);
    memcpy(&length, entry.fde.start + bytes, bytes);
    if (bytes == 4 && encoding & DW_EH_PE_signed)
        start = (uint64_t)(int64_t)(int32_t)start;
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        start +=
            self->frames_address + (uint64_t)(entry.fde.start - (uint8_t *)self->frames->d_buf);
    return (hr_span){start, start + length};
}

static bool index_use(hr_unwind_table *self, Elf *elf)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum { HEADER_BYTES = 12 };
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(hr_elf_section(elf, ".eh_frame_hdr", &header), NULL);
    if (!data || data->d_size < HEADER_BYTES || (uintptr_t)data->d_buf % 4 ||
        memcmp(data->d_buf, usual, sizeof usual) != 0)
        return false;
    const uint32_t *words = data->d_buf;
    if (words[2] > (data->d_size - HEADER_BYTES) / sizeof(index_row))
        return false;
    self->index_address = header.sh_addr;
    self->count = words[2];
    self->rows = (const index_row *)(words + 3);
    return true;
}

/* A static program has no index. */
static void index_build(hr_unwind_table *self)
{
    hr_keyed_array entries = {0};
    for (Dwarf_Off offset = 0, next = 0; offset < self->frames->d_size; offset = next) {
        hr_span span = entry_span(self, offset, &next);
        if (span.start < span.end)
            HR_PUSH(entries, (hr_keyed){span.start, offset});
        if (next <= offset)
            break;
    }
    hr_keyed_sort(&entries);
    self->index_address = self->frames_address;
    self->rows = self->own_rows = hr_allocate(entries.count, sizeof(index_row));
    HR_EACH (entry, entries)
        self->own_rows[self->count++] =
            (index_row){(int32_t)(entry->key - self->index_address), (int32_t)entry->value};
    free(entries.items);
}

hr_unwind_table *hr_unwind_table_open(Elf *elf)
{
    hr_unwind_table *self = hr_allocate(1, sizeof *self);
    GElf_Shdr header;
    self->frames = elf_rawdata(hr_elf_section(elf, ".eh_frame", &header), NULL);
    if (!self->frames)
        return self;
    self->ident = (const unsigned char *)elf_getident(elf, NULL);
    self->frames_address = header.sh_addr;
    if (!index_use(self, elf))
        index_build(self);
    return self;
}

static uint64_t index_address(const hr_unwind_table *self, int32_t relative)
{
    return self->index_address + (uint64_t)(int64_t)relative;
}

bool hr_unwind_table_find(const hr_unwind_table *table, uint64_t address, hr_span *span)
{
    size_t low = HR_BISECT(i, table->count, index_address(table, table->rows[i].start) <= address);
    hr_span before = {0};
    Dwarf_Off next;
    if (low > 0)
        before = entry_span(
            table, index_address(table, table->rows[low - 1].entry) - table->frames_address, &next);
    if (before.start <= address && address < before.end) {
        *span = before;
        return true;
    }
    span->start = before.end <= address ? before.end : 0;
    span->end = low < table->count ? index_address(table, table->rows[low].start) : UINT64_MAX;
    return false;
}

void hr_unwind_table_close(hr_unwind_table *table)
{
    free(table->own_rows);
    free(table);
}
