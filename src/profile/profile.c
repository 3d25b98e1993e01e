#include "profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *prefix;
    hr_role role;
} runtimes[] = {
    {"libgomp", HR_ROLE_OPENMP},
    {"libomp.", HR_ROLE_OPENMP},
    {"libomp-", HR_ROLE_OPENMP},
    {"libiomp5", HR_ROLE_OPENMP},
    {"libnvomp", HR_ROLE_OPENMP},
    {"libmpi.", HR_ROLE_MPI},
    {"libmpi_", HR_ROLE_MPI},
    {"libmpich", HR_ROLE_MPI},
    {"libmpifort", HR_ROLE_MPI},
    {"libopen-pal", HR_ROLE_MPI},
    {"libopen-rte", HR_ROLE_MPI},
    {"libpmix", HR_ROLE_MPI},
    {"mca_", HR_ROLE_MPI},
    {"libmca_", HR_ROLE_MPI},
    {"libucp.", HR_ROLE_MPI},
    {"libucs.", HR_ROLE_MPI},
    {"libuct", HR_ROLE_MPI},
    {"libfabric.", HR_ROLE_MPI},
    {"libpsm", HR_ROLE_MPI},
    {"libheadroom-openmp", HR_ROLE_OPENMP},
    {"libheadroom-mpi", HR_ROLE_MPI},
};

const char *hr_module_name(const hr_recording *recording, uint32_t module)
{
    return module == HR_NO_MODULE ? NULL : basename(recording->modules.items[module].path);
}

char *hr_module_label(const hr_recording *recording, uint32_t module)
{
    const char *name =
        module == HR_NO_MODULE ? "generated code" : hr_module_name(recording, module);
    const char *tags = strstr(name, ".cpython-");
    return tags ? hr_string_format("%.*s.so", (int)(tags - name), name) : hr_string_copy(name);
}

hr_role hr_module_role(const hr_recording *recording, uint32_t module)
{
    const char *name = hr_module_name(recording, module);
    if (name && strcmp(name, "libheadroom-events.so") == 0) /* serves the wrappers of both */
        return recording->trace.ranks ? HR_ROLE_MPI : HR_ROLE_OPENMP;
    for (size_t i = 0; name && i < HR_LENGTH(runtimes); i++)
        if (strncmp(name, runtimes[i].prefix, strlen(runtimes[i].prefix)) == 0)
            return runtimes[i].role;
    return HR_ROLE_PROGRAM;
}

bool hr_openmp_takes_time(const hr_profile *profile)
{
    double time_s = 0;
    HR_EACH (function, profile->functions)
        if (function->role == HR_ROLE_OPENMP &&
            hr_module_role(profile->recording, function->module) == HR_ROLE_OPENMP)
            time_s += function->time_s;
    return time_s > 0.01 * profile->time.total_s;
}

char *hr_symbol_name(const hr_recording *recording, uint32_t module_index, const hr_symbol *symbol)
{
    const char *module = hr_module_name(recording, module_index);
    if (!module)
        return hr_string_copy("[generated code]");
    if (!symbol)
        return hr_string_format("[no symbol in %s]", module);
    const char *name = recording->strings.items + symbol->name;
    if (*name)
        return hr_string_copy(name);
    char *label = hr_module_label(recording, module_index);
    char *text = hr_string_format("%s+0x%" PRIx64, label, symbol->start);
    free(label);
    return text;
}

bool hr_function_is_named(const hr_profile *profile, const hr_function *function)
{
    const hr_symbol *symbol = profile->pieces.items[function->first_piece].symbol;
    return symbol && profile->recording->strings.items[symbol->name];
}

char *hr_function_name(const hr_profile *profile, const hr_function *function)
{
    return hr_symbol_name(profile->recording, function->module,
                          profile->pieces.items[function->first_piece].symbol);
}
