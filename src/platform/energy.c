#include "platform/energy.h"

#include "base/directory.h"
#include "platform/system_file.h"

#include <math.h>
#include <stdlib.h>

/* One of RAPL's domains, in the kernel's powercap class. */
typedef struct {
    char *folder;
    double range_uj, last_uj;
} zone;

struct hr_energy_meter {
    char *cray_folder;
    double node_start_j, processor_j;
    HR_ARRAY(zone) zones;
};

/* The number that a file starts with, or NAN. */
static double number_read(const char *folder, const char *name)
{
    char *text = hr_system_file_read(folder, name), *end;
    double number = strtod(text, &end);
    number = end == text ? NAN : number;
    free(text);
    return number;
}

/* The cores and the graphics are parts of a package, and "psys" holds all. Memory is apart. */
static bool is_package_or_memory(const char *folder)
{
    char *name = hr_system_file_read(folder, "name");
    bool is_one = hr_starts_with(name, "package-") || hr_starts_with(name, "dram");
    free(name);
    return is_one;
}

hr_energy_meter *hr_energy_meter_start(const char *root)
{
    hr_energy_meter *meter = hr_allocate(1, sizeof *meter);
    meter->cray_folder = hr_string_format("%s/sys/cray/pm_counters", root);
    meter->node_start_j = number_read(meter->cray_folder, "energy");
    /* AMD's have this name too. */
    hr_strings folders =
        hr_directory_list(hr_path_in(root, "sys/class/powercap").text, "intel-rapl:*");
    HR_EACH (folder, folders)
        if (is_package_or_memory(*folder))
            HR_PUSH(meter->zones,
                    (zone){hr_string_copy(*folder), number_read(*folder, "max_energy_range_uj"),
                           number_read(*folder, "energy_uj")});
    hr_strings_free(&folders);
    meter->processor_j = meter->zones.count ? 0 : NAN;
    return meter;
}

void hr_energy_meter_look(hr_energy_meter *meter)
{
    if (isnan(meter->processor_j))
        return;
    HR_EACH (each, meter->zones) {
        double now_uj = number_read(each->folder, "energy_uj");
        double wrapped_uj = now_uj < each->last_uj ? each->range_uj : 0;
        meter->processor_j += (now_uj + wrapped_uj - each->last_uj) * 1e-6;
        each->last_uj = now_uj;
    }
}

/* A counter that stands still, as in some virtual machines, shows nothing. */
static double shown_j(double used_j)
{
    return used_j > 0 ? used_j : NAN;
}

hr_energy hr_energy_meter_finish(hr_energy_meter *meter)
{
    hr_energy_meter_look(meter);
    hr_energy used = {shown_j(number_read(meter->cray_folder, "energy") - meter->node_start_j),
                      shown_j(meter->processor_j)};
    HR_EACH (each, meter->zones)
        free(each->folder);
    free(meter->zones.items);
    free(meter->cray_folder);
    free(meter);
    return used;
}
