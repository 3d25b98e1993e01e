#include "measure/module.h"

#include "measure/environment.h"

#include <dlfcn.h>
#include <stdlib.h>

void *hr_module_load(const char *name, const char *symbol, hr_error *error)
{
    char *file = hr_string_format("libheadroom-%s.so", name), *path = hr_companion_find(file);
    /* MPI's plug-ins look for their library's symbols in the global scope. */
    void *module = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    void *address = module ? dlsym(module, symbol) : NULL;
    if (!path)
        hr_error_set(error, "%s was not built; install the library's headers, and build again",
                     file);
    else if (!address)
        hr_error_set(error, "%s; install that library", dlerror());
    free(file);
    free(path);
    return address;
}
