/* libFuzzer's entry. HEADROOM_FUZZ names the target. */
#include "base/file.h"
#include "base/memory.h"
#include "fuzz.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names
bool __real_hr_file_map(const char *path, hr_mapped_file *file, hr_error *error);
void __real_hr_file_unmap(hr_mapped_file *file);

/* The sanitiser sees a read past the end of a copy, but not of a mapping. */
bool __wrap_hr_file_map(const char *path, hr_mapped_file *file, hr_error *error)
{
    hr_mapped_file mapped;
    bool ok = __real_hr_file_map(path, &mapped, error);
    *file = mapped;
    if (mapped.size)
        file->bytes = memcpy(hr_allocate(mapped.size, 1), mapped.bytes, mapped.size);
    __real_hr_file_unmap(&mapped);
    return ok;
}

void __wrap_hr_file_unmap(hr_mapped_file *file)
{
    free((void *)file->bytes);
    *file = (hr_mapped_file){0};
}

void __wrap_hr_file_drop_pages(const hr_mapped_file *file)
{
    (void)file;
}

/* Graphviz keeps its parser's state. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libcgraph\nleak:libcdt\n";
}

/* Graphviz never forgets its last complaint, which would be held against all later inputs. */
char *aglasterr(void)
{
    static char *last;
    char *text = ((char *(*)(void))dlsym(RTLD_NEXT, "aglasterr"))();
    bool is_new = text && (!last || strcmp(text, last) != 0);
    free(last);
    last = text;
    return is_new ? hr_string_copy(text) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *target;
    if (!target) {
        target = getenv("HEADROOM_FUZZ");
        fuzz_require(target, "a target in HEADROOM_FUZZ");
        fuzz_start();
    }
    fuzz_run(target, (fuzz_input){bytes, size}, false);
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
