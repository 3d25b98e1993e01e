/* The dynamic section of an ELF file that is loaded, read without the loader. The runtime and the
 * wrappers share no code but headers. */
#ifndef HR_WIRE_DYNAMIC_H
#define HR_WIRE_DYNAMIC_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers

typedef struct {
    uintptr_t bias; /* run-time address less ELF address */
    const Elf64_Dyn *entries;
} hr_dynamic;

/* The value of the entry with this tag, or 0. */
static inline uintptr_t hr_dynamic_value(hr_dynamic section, int64_t tag)
{
    for (const Elf64_Dyn *entry = section.entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The table that the entry with this tag points at, or NULL. glibc's loader adds the bias to some
 * entries in place, and musl's to none. */
static inline const void *hr_dynamic_table(hr_dynamic section, int64_t tag)
{
    uintptr_t address = hr_dynamic_value(section, tag);
    return (const void *)(address && address < section.bias ? address + section.bias : address);
}

/* The symbol with this index if it is the default version of a definition of this name; or NULL. */
static inline const Elf64_Sym *hr_dynamic_match(hr_dynamic section, uint32_t index,
                                                const char *name)
{
    const Elf64_Versym not_the_default = 0x8000;
    const Elf64_Sym *symbol = (const Elf64_Sym *)hr_dynamic_table(section, DT_SYMTAB) + index;
    const Elf64_Versym *versions = hr_dynamic_table(section, DT_VERSYM);
    if (symbol->st_shndx == SHN_UNDEF || (versions && (versions[index] & not_the_default)))
        return NULL;
    const char *own = (const char *)hr_dynamic_table(section, DT_STRTAB) + symbol->st_name;
    while (*own && *own == *name)
        own++, name++;
    return *own == *name ? symbol : NULL;
}

static inline const Elf64_Sym *hr_dynamic_gnu_search(hr_dynamic section, const uint32_t *table,
                                                     const char *name)
{
    uint32_t bucket_count = table[0], first_symbol = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + 2 * (size_t)filter_words;
    const uint32_t *hashes = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = 33 * hash + (uint8_t)*at;
    const Elf64_Sym *found = NULL;
    for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i && !found;) {
        uint32_t stored = hashes[i - first_symbol]; /* its lowest bit ends the chain */
        if (stored >> 1 == hash >> 1)
            found = hr_dynamic_match(section, i, name);
        i = stored & 1 ? 0 : i + 1;
    }
    return found;
}

static inline const Elf64_Sym *hr_dynamic_system_v_search(hr_dynamic section, const uint32_t *table,
                                                          const char *name)
{
    uint32_t bucket_count = table[0], hash = 0;
    const uint32_t *buckets = table + 2, *chains = buckets + bucket_count;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (uint8_t)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const Elf64_Sym *found = NULL;
    for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i && !found; i = chains[i])
        found = hr_dynamic_match(section, i, name);
    return found;
}

/* The default version of what the file defines under this name, or NULL. So is an indirect
 * function, whose address only its own code can tell. */
static inline void *hr_dynamic_symbol(hr_dynamic section, const char *name)
{
    const uint32_t *gnu_table = hr_dynamic_table(section, DT_GNU_HASH);
    const uint32_t *table = gnu_table ? gnu_table : hr_dynamic_table(section, DT_HASH);
    if (!table)
        return NULL;
    const Elf64_Sym *symbol = gnu_table ? hr_dynamic_gnu_search(section, table, name)
                                        : hr_dynamic_system_v_search(section, table, name);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return NULL;
    return (void *)(section.bias + symbol->st_value);
}

// NOLINTEND(performance-no-int-to-ptr)

#endif
