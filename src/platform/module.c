#include "platform/module.h"

#include "base/string_list.h"
#include "platform/companion.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The Debian package that the module is built with. */
static const char *headers_of(const char *name)
{
    static const char *const packages[][2] = {
        {"otf2", "libotf2-trace-dev"}, {"scotch", "libscotch-dev"}, {"cgraph", "libgraphviz-dev"}};
    for (size_t i = 0; i < HR_LENGTH(packages); i++)
        if (strcmp(name, packages[i][0]) == 0)
            return packages[i][1];
    return "its headers";
}

void *hr_module_load(const char *name, const char *symbol, hr_error *error)
{
    char *file = hr_string_format("libheadroom-%s.so", name), *path = hr_companion_find(file);
    /* MPI's plug-ins look for their library's symbols in the global scope. */
    void *module = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    void *address = module ? dlsym(module, symbol) : NULL;
    if (!path)
        hr_error_set(error, "Headroom was built without %s; install %s and build again", name,
                     headers_of(name));
    else if (!address)
        hr_error_set(error, "%s; install that library", dlerror());
    free(file);
    free(path);
    return address;
}
