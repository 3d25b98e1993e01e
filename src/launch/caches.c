#include "launch/caches.h"

#include "wire/reuse.h"

#include <math.h>
#include <stdlib.h>

void hr_caches_announce(const hr_machine *machine)
{
    double bytes[HR_LEVEL_MEMORY] = {NAN};
    if (machine)
        hr_machine_cache_bytes(machine, 1, bytes);
    if (!machine || isnan(bytes[HR_LEVEL_L1])) {
        unsetenv(HR_ENV_CACHES);
        return;
    }
    char *text = hr_string_format("%.0f,%.0f,%d", bytes[HR_LEVEL_L2], bytes[HR_LEVEL_L3],
                                  machine->caches[HR_LEVEL_L3].instances);
    setenv(HR_ENV_CACHES, text, 1);
    free(text);
}
