/* The machine files that come with Headroom, known by their names without `.json`. */
#ifndef HR_MACHINE_FILES_NAMES_H
#define HR_MACHINE_FILES_NAMES_H

#include "base/error.h"
#include "machine/machine.h"

/* Reads what `--machine` names: a file or, where there is none, a shipped machine in any letter
 * case. On failure the machine is left unknown, with nothing to free. */
bool hr_machine_load(const char *file_or_name, hr_machine *machine, hr_error *error);

typedef struct {
    char *name;
    hr_machine machine;
} hr_named_machine;

typedef HR_ARRAY(hr_named_machine) hr_named_machines;

/* All shipped machines, by name. Free the list even on failure. */
bool hr_machines_shipped(hr_named_machines *machines, hr_error *error);
void hr_named_machines_free(hr_named_machines *machines);

#endif
