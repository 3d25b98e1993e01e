#include "fuzz.h"
#include "tune/run/tuner.h"
#include "tune/view/report.h"

#include <string.h>
#include <sys/stat.h>

/* The input is the regions of a process, and all but the first those of another. */
bool fuzz_tuned_read(fuzz_input input, hr_error *error)
{
    (void)error;
    static hr_tuned_file file = {.paths = "\0/nowhere/=x\033<x-user>"};
    size_t count = input.size % sizeof file.regions / sizeof *file.regions;
    mkdir("tuned", 0700);
    for (size_t first = 0; first < 2; first++) {
        file.count = (uint32_t)(count > first ? count - first : 0);
        if (file.count)
            memcpy(file.regions, input.bytes + first * sizeof *file.regions,
                   file.count * sizeof *file.regions);
        fuzz_file_put(first ? "tuned/1" : "tuned/0", (fuzz_input){(uint8_t *)&file, sizeof file});
    }
    hr_tuned_regions all = {.recording.run.wall_s = 2};
    HR_PUSH(all.recording.run.command, hr_string_copy("=x\033"));
    hr_tuner_read("tuned", &all);
    hr_tuner_name(&all);
    hr_tuned_regions_text_print(stdout, &all);
    hr_tuned_regions_json_print(stdout, &all);
    hr_tuned_regions_free(&all);
    return true;
}
