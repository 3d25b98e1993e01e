/* Reads the tables of the loaded libraries. dlsym would clear the program's dlerror, wait for the
 * loader's lock, and need libdl before glibc 2.34. Each library of wrappers has its own copy. */
#ifndef HR_WRAP_LIBRARIES_H
#define HR_WRAP_LIBRARIES_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The program counts as one. It holds for as long as the library is loaded. */
typedef struct {
    const char *path;
    size_t index; /* in the order of loading; the program's is 0 */
    uintptr_t base, start, end;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Dyn *dynamic;
} hr_library;

/* Finds the first that passes the test. `found` may be NULL. */
typedef bool hr_library_test(const hr_library *library, const void *argument);
bool hr_library_find(hr_library_test *test, const void *argument, hr_library *found);
bool hr_library_at(uintptr_t address, hr_library *found);

static inline bool hr_library_holds(const hr_library *library, uintptr_t address)
{
    return address >= library->start && address < library->end;
}

/* The default version of a symbol that the library itself defines, or NULL. */
void *hr_library_symbol(const hr_library *library, const char *name);

/* The same in the first library that has it, whatever its scope. */
void *hr_libraries_symbol(const char *name);

/* Its DT_SONAME, or else the last part of its path. */
const char *hr_library_name(const hr_library *library);
bool hr_library_needs(const hr_library *library, const char *name);

/* A place where the loader puts the address of a symbol. */
typedef struct {
    const char *name;
    uintptr_t *slot;
    const Elf64_Rela *relocation;
    bool may_be_lazy;
} hr_reference;

/* Calls `visit` for each of the library's references until that returns true. */
typedef bool hr_reference_visitor(const hr_library *library, const hr_reference *reference,
                                  void *argument);
bool hr_library_references_visit(const hr_library *library, hr_reference_visitor *visit,
                                 void *argument);

/* Changes a word of the library, also a read-only one, unless the system forbids it. */
bool hr_library_write(const hr_library *library, const void *word, uintptr_t value);

#endif
