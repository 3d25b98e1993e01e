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
        program ? hr_probe_program_run((const char *[]){program, NULL}, NULL, 0, NULL, &error)
                : NULL;
    if (!output)
        hr_unmeasured_note(machine, "OpenCL devices", error.message);
    double found[8];
    for (const char *rest = output ? output : "";
         hr_probe_line_next(&rest, "device", found, HR_LENGTH(found));) {
        for (size_t i = 2; i < HR_LENGTH(found); i++)
            found[i] = found[i] > 0 ? found[i] : NAN;
        HR_PUSH(machine->parallel.devices,
                (hr_device_roofs){.name = hr_string_format("%.*s", (int)strcspn(rest, "\n"), rest),
                                  .is_cpu = found[0] > 0,
                                  .memory_bytes = (size_t)found[1],
                                  .f64_flops_per_s = found[2],
                                  .f32_flops_per_s = found[3],
                                  .bytes_per_s = found[4],
                                  .write_bytes_per_s = found[5],
                                  .read_bytes_per_s = found[6],
                                  .latency_s = found[7]});
    }
    free(output);
    free(program);
}
