#include "platform/core_places.h"

#include "base/string_list.h"
#include "base/words.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_THREADS = 16384, MOST_FILE_BYTES = 64 << 20 };

/* hwloc would build whatever is asked for, and slowly. */
static bool is_too_large(const char *description)
{
    double threads = 1;
    int depth = 0;
    for (const char *at = description; *at; at++) {
        depth += hr_bracket_step(*at, '(', ')') + hr_bracket_step(*at, '[', ']');
        if (!depth && (at == description || at[-1] == ':' || at[-1] == ' ') && *at >= '0' &&
            *at <= '9')
            threads *= (double)strtoul(at, NULL, 0);
    }
    return threads > MOST_THREADS;
}

static uint32_t index_around(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_obj_t core)
{
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(topology, type, object));)
        if (hwloc_bitmap_isincluded(core->cpuset, object->cpuset))
            return object->logical_index;
    return 0;
}

bool hr_core_places_read(const char *file_or_description, hr_core_places *places, hr_error *error)
{
    const char *text = file_or_description;
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return hr_fail(error, "cannot start hwloc");
    struct stat status;
    bool is_file = stat(text, &status) == 0;
    /* hwloc requires the hardware threads, which do not matter here. */
    char *whole = hr_string_format("%s pu:1", text);
    bool ok = is_file ? S_ISREG(status.st_mode) && status.st_size <= MOST_FILE_BYTES &&
                            hwloc_topology_set_xml(topology, text) == 0
                      : !is_too_large(text) && strchr(text, ':') &&
                            (hwloc_topology_set_synthetic(topology, whole) == 0 ||
                             hwloc_topology_set_synthetic(topology, text) == 0);
    ok = ok && hwloc_topology_load(topology) == 0;
    for (hwloc_obj_t core = NULL;
         ok && (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core));)
        HR_PUSH(*places, (hr_core_place){index_around(topology, HWLOC_OBJ_PACKAGE, core),
                                         index_around(topology, HWLOC_OBJ_NUMANODE, core),
                                         index_around(topology, HWLOC_OBJ_L3CACHE, core)});
    hwloc_topology_destroy(topology);
    free(whole);
    if (places->count)
        return true;
    return hr_fail(error,
                   "--topology %s: give a file of up to 64 MiB from `lstopo node.xml`, or a "
                   "description such as \"package:2 core:16\" with up to %d threads",
                   hr_label_of(text, 200).text, MOST_THREADS);
}
