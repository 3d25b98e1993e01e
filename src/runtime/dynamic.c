#include "runtime/dynamic.h"

typedef struct {
    const Elf64_Sym *symbols;
    const char *strings;
    const Elf64_Versym *versions; /* may be NULL */
    const char *name;
} search;

uintptr_t hr_dynamic_value(hr_dynamic section, int64_t tag)
{
    for (const Elf64_Dyn *entry = section.entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* glibc's loader adds the bias to some entries in place, and musl's to none. */
const void *hr_dynamic_table(hr_dynamic section, int64_t tag)
{
    uintptr_t address = hr_dynamic_value(section, tag);
    return (const void *)(address && address < section.bias ? address + section.bias : address);
}

static bool is_wanted(const search *s, uint32_t index)
{
    const Elf64_Versym not_the_default = 0x8000;
    return s->symbols[index].st_shndx != SHN_UNDEF &&
           !(s->versions && (s->versions[index] & not_the_default)) &&
           hr_text_equals(s->strings + s->symbols[index].st_name, s->name);
}

/* These two return the symbol's index, or 0. */

static uint32_t gnu_table_search(const search *s, const uint32_t *table)
{
    uint32_t bucket_count = table[0], first_symbol = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + 2 * (size_t)filter_words,
                   *hashes = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *at = s->name; *at; at++)
        hash = 33 * hash + (uint8_t)*at;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t stored = hashes[index - first_symbol];
        if (stored >> 1 == hash >> 1 && is_wanted(s, index))
            return index;
        if (stored & 1) /* the last of its chain */
            break;
    }
    return 0;
}

static uint32_t system_v_table_search(const search *s, const uint32_t *table)
{
    uint32_t bucket_count = table[0], hash = 0;
    const uint32_t *buckets = table + 2, *chains = buckets + bucket_count;
    for (const char *at = s->name; *at; at++) {
        hash = (hash << 4) + (uint8_t)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !is_wanted(s, index))
        index = chains[index];
    return index;
}

void *hr_dynamic_function(hr_dynamic section, const char *name)
{
    search s = {hr_dynamic_table(section, DT_SYMTAB), hr_dynamic_table(section, DT_STRTAB),
                hr_dynamic_table(section, DT_VERSYM), name};
    const uint32_t *gnu_table = hr_dynamic_table(section, DT_GNU_HASH);
    const uint32_t *table = gnu_table ? gnu_table : hr_dynamic_table(section, DT_HASH);
    if (!table || !s.symbols || !s.strings)
        return NULL;
    uint32_t index = gnu_table ? gnu_table_search(&s, table) : system_v_table_search(&s, table);
    if (!index)
        return NULL;
    void *address = (void *)(section.bias + s.symbols[index].st_value);
    if (ELF64_ST_TYPE(s.symbols[index].st_info) == STT_GNU_IFUNC)
        return ((void *(*)(void))address)();
    return address;
}
