#include "recording/origin.h"

#include <string.h>

#define PYTHON                                                                                     \
    "Python's interpreter", "python3 -m cProfile",                                                 \
        "work on whole arrays with NumPy, or compile with Numba", "multiprocessing or mpi4py"

static const hr_interpreter interpreters[] = {
    {"python3", PYTHON},
    {"libpython3", PYTHON},
    {"liboctinterp", "Octave's interpreter", "`profile on` and profshow",
     "work on whole arrays, or write an oct-file", "parcellfun"},
    {"libR.so", "R's interpreter and built-in functions", "Rprof",
     "work on whole vectors, or compile with Rcpp", "parallel::mclapply"},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool hr_module_is_packaged(const hr_recording *recording, uint32_t module)
{
    static const char *const roots[] = {"/usr/bin/", "/usr/lib", "/lib/", "/lib64/", "/nix/store/"};
    static const char *const folders[] = {"/site-packages/", "/dist-packages/", "conda3/",
                                          "/.conda/", "/opt/spack/"};
    const char *path = module == HR_NO_MODULE ? "" : recording->modules.items[module].path;
    bool found = false;
    for (size_t i = 0; i < HR_LENGTH(roots); i++)
        found |= starts_with(path, roots[i]);
    for (size_t i = 0; i < HR_LENGTH(folders); i++)
        found |= strstr(path, folders[i]) != NULL;
    return found;
}

const hr_interpreter *hr_module_interpreter(const hr_recording *recording, uint32_t module)
{
    for (size_t i = 0; module != HR_NO_MODULE && i < HR_LENGTH(interpreters); i++)
        if (starts_with(basename(recording->modules.items[module].path), interpreters[i].prefix))
            return &interpreters[i];
    return NULL;
}

const hr_interpreter *hr_run_interpreter(const hr_recording *recording)
{
    const hr_interpreter *found = NULL;
    for (uint32_t i = 0; i < recording->modules.count && !found; i++)
        found = hr_module_interpreter(recording, i);
    return found;
}
