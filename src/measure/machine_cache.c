#include "measure/machine_cache.h"

bool hr_machine_obtain(hr_machine_options options, hr_machine *machine, hr_error *error)
{
    (void)options;
    (void)error;
    *machine = hr_machine_unknown();
    return true;
}
