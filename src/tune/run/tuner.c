#include "tune/run/tuner.h"

#include "base/directory.h"
#include "base/file.h"
#include "launch/environment.h"
#include "launch/symbols/symbolize.h"
#include "platform/elf_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool hr_tuner_environment(const char *folder, hr_tune_mode mode, hr_settings *environment,
                          hr_error *error)
{
    char *runtime = hr_runtime_find(error);
    if (!runtime)
        return false;
    const char *others = hr_settings_get(environment, "LD_PRELOAD");
    others = others ? others : getenv("LD_PRELOAD");
    char *preload =
        hr_string_format("%.*slibheadroom-tune.so%s%s", (int)(basename(runtime) - runtime), runtime,
                         others ? ":" : "", others ? others : "");
    char *sanitizer = hr_sanitizer_options();
    hr_settings_put(environment, "LD_PRELOAD", preload);
    hr_settings_put(environment, "ASAN_OPTIONS", sanitizer);
    hr_settings_put(environment, HR_ENV_TUNE, folder);
    hr_settings_put(environment, HR_ENV_TUNE_MODE, (char[]){(char)('0' + mode), '\0'});
    free(sanitizer);
    free(preload);
    free(runtime);
    return true;
}

/* The file is in the program's memory, where a stray pointer may have reached it. */
static bool is_sound(const hr_tuned_file *file, const hr_tuned_region *region)
{
    return region->module < sizeof file->paths && region->threads_held < HR_HELD_REASONS &&
           region->schedule_held < HR_HELD_REASONS && region->address < INT64_MAX &&
           region->time_s >= 0 && region->saved_s >= 0 &&
           isfinite(region->time_s + region->saved_s + region->speedup);
}

static void file_add(const hr_tuned_file *file, hr_tuned_regions *all)
{
    uint32_t modules[HR_MOST_TUNED_REGIONS], count = file->count;
    if (count > HR_MOST_TUNED_REGIONS || file->paths[sizeof file->paths - 1])
        return;
    for (size_t i = 0; i < count; i++) {
        if (!is_sound(file, &file->regions[i]))
            return;
        modules[i] =
            hr_recording_module(&all->recording, file->paths + file->regions[i].module, "");
    }
    hr_tuned_regions_add(all, file->regions, modules, count);
}

void hr_tuner_read(const char *folder, hr_tuned_regions *all)
{
    hr_strings paths = hr_directory_list(folder, "*");
    hr_tuned_file *copy = hr_allocate(1, sizeof *copy); /* a process may be writing still */
    HR_EACH (path, paths) {
        hr_mapped_file file;
        hr_error none;
        if (hr_file_map(*path, &file, &none)) {
            if (file.size == sizeof *copy)
                file_add(memcpy(copy, file.bytes, sizeof *copy), all);
            hr_file_unmap(&file);
        }
    }
    free(copy);
    hr_strings_free(&paths);
    hr_tuned_regions_merge(all);
}

/* A file that was rebuilt during the run keeps no build id, and so gives no names. */
void hr_tuner_name(hr_tuned_regions *all)
{
    hr_recording *recording = &all->recording;
    HR_EACH (module, recording->modules) {
        Elf *elf = hr_elf_open(module->path);
        if (elf && !hr_elf_changed_since(module->path, recording->run.start_unix_s)) {
            free(module->build_id);
            module->build_id = hr_elf_build_id(elf);
        }
        elf_end(elf);
    }
    HR_EACH (row, all->rows)
        HR_PUSH(recording->sites, (hr_event_site){row->module, row->leader.address, false});
    hr_symbolize_with_sites(recording);
}
