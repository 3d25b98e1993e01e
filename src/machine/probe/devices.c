/* The roofs of OpenCL devices, from headroom-probe-opencl. */
#include "machine/probe/full.h"
#include "machine/probe/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void hr_devices_measure(const hr_full_setup *setup, hr_machine *machine)
{
    (void)setup;
    hr_error error = {"its probe is missing"};
    char *program = hr_probe_program_find("opencl");
    char *output =
        program ? hr_probe_program_run((const char *[]){program, NULL}, NULL, 0, &error) : NULL;
    if (!output)
        hr_unmeasured_note(machine, "OpenCL devices", error.message);
    double found[8];
    for (const char *rest = output ? output : "";
         hr_probe_line_next(&rest, "device", found, HR_LENGTH(found));) {
        for (size_t i = 2; i < HR_LENGTH(found); i++)
            found[i] = found[i] > 0 ? found[i] : NAN;
        HR_PUSH(machine->parallel.devices,
                (hr_device_roofs){hr_string_format("%.*s", (int)strcspn(rest, "\n"), rest),
                                  found[0] > 0, (size_t)found[1], found[2], found[3], found[4],
                                  found[5], found[6], found[7]});
    }
    free(output);
    free(program);
}
