#include "fuzz.h"
#include "launch/symbols/functions.h"
#include "platform/elf_file.h"

#include <stdlib.h>
#include <string.h>

bool fuzz_elf_read(fuzz_input input, hr_error *error)
{
    Elf *elf = hr_elf_open("input");
    hr_elf_functions *functions = hr_elf_functions_open(elf, NULL);
    for (uint64_t address = 0; address < input.size; address += 16) {
        hr_elf_function found = hr_elf_functions_find(functions, address);
        fuzz_require(found.span.start <= address && address < found.span.end &&
                         strlen(found.name) < input.size,
                     "a function around each address");
    }
    hr_elf_functions_close(functions);
    if (!elf)
        return hr_fail(error, "not ELF");
    free(hr_elf_build_id(elf));
    elf_end(elf);
    return true;
}
