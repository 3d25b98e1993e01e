#include "platform/topology.h"

#include "base/sort.h"

#include <errno.h>
#include <hwloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const hwloc_obj_type_t cache_types[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE,
                                               HWLOC_OBJ_L3CACHE};

typedef struct {
    hwloc_obj_t pu;
    int sibling; /* its place in its core */
    int kind;    /* hwloc numbers the kinds from the most frugal to the fastest */
    int place;   /* in its last-level cache, or else its package */
} candidate;

/* How many allowed CPUs come before this one in its core, cache or package. */
static int place_in(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_obj_t pu,
                    hwloc_const_bitmap_t allowed)
{
    hwloc_obj_t parent = hwloc_get_ancestor_obj_by_type(topology, type, pu);
    int place = 0;
    for (hwloc_obj_t other = pu->prev_cousin;
         parent && other && hwloc_bitmap_isset(parent->cpuset, other->os_index);
         other = other->prev_cousin)
        place += hwloc_bitmap_isset(allowed, other->os_index);
    return place;
}

static candidate candidate_rank(hwloc_topology_t topology, hwloc_obj_t pu,
                                hwloc_const_bitmap_t allowed)
{
    bool has_l3 = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L3CACHE, pu);
    hwloc_obj_type_t domain = has_l3 ? HWLOC_OBJ_L3CACHE : HWLOC_OBJ_PACKAGE;
    return (candidate){.pu = pu,
                       .sibling = place_in(topology, HWLOC_OBJ_CORE, pu, allowed),
                       .kind = hwloc_cpukinds_get_by_cpuset(topology, pu->cpuset, 0),
                       .place = place_in(topology, domain, pu, allowed)};
}

static int objects_count(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_const_bitmap_t set)
{
    int count = 0;
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(topology, type, object));)
        count += hwloc_bitmap_intersects(object->cpuset, set);
    return count;
}

static int kinds_count(hwloc_topology_t topology, hwloc_const_bitmap_t set)
{
    int count = 0;
    hwloc_bitmap_t kind = hwloc_bitmap_alloc();
    for (unsigned i = 0; hwloc_cpukinds_get_info(topology, i, kind, NULL, NULL, NULL, 0) == 0; i++)
        count += hwloc_bitmap_intersects(kind, set);
    hwloc_bitmap_free(kind);
    return count ? count : 1;
}

static void chosen_describe(hwloc_topology_t topology, hwloc_obj_t first,
                            hwloc_const_bitmap_t chosen, hr_topology *found)
{
    for (hwloc_obj_t object = first; object && !found->name; object = object->parent) {
        const char *name = hwloc_obj_get_info_by_name(object, "CPUModel");
        found->name = name ? hr_string_copy(name) : NULL;
    }
    int cores = objects_count(topology, HWLOC_OBJ_CORE, chosen);
    found->cores = cores ? cores : hwloc_bitmap_weight(chosen);
    found->packages = objects_count(topology, HWLOC_OBJ_PACKAGE, chosen);
    found->numa_nodes = objects_count(topology, HWLOC_OBJ_NUMANODE, chosen);
    found->core_kinds = kinds_count(topology, chosen);
    found->memory_bytes = hwloc_get_root_obj(topology)->total_memory;
    for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++) {
        hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(topology, cache_types[level], first);
        if (cache)
            found->caches[level] = (hr_cache){
                .size_bytes = cache->attr->cache.size,
                .line_bytes = cache->attr->cache.linesize,
                .ways = cache->attr->cache.associativity > 0 ? cache->attr->cache.associativity : 0,
                .instances = objects_count(topology, cache_types[level], chosen)};
    }
}

static void cpus_choose(hwloc_topology_t topology, hwloc_const_bitmap_t allowed, double quota_cpus,
                        hr_topology *found)
{
    HR_ARRAY(candidate) candidates = {0};
    for (hwloc_obj_t pu = NULL; (pu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, pu));)
        if (hwloc_bitmap_isset(allowed, pu->os_index))
            HR_PUSH(candidates, candidate_rank(topology, pu, allowed));
    if (!candidates.count)
        return;
    HR_SORT_BY(next, candidates, (unsigned)next->sibling, hr_sort_falling(next->kind),
               (unsigned)next->place, next->pu->logical_index);
    candidates.count = (size_t)fmin((double)candidates.count, fmax(1, floor(quota_cpus)));
    hwloc_bitmap_t chosen = hwloc_bitmap_alloc();
    HR_EACH (next, candidates) {
        int node = hwloc_bitmap_first(next->pu->nodeset);
        hr_cpu cpu = {.number = (int)next->pu->os_index, .numa_node = node > 0 ? node : 0};
        hwloc_bitmap_set(chosen, next->pu->os_index);
        for (hr_level level = 0; level < HR_LEVEL_MEMORY; level++)
            cpu.cache_instances[level] = objects_count(topology, cache_types[level], chosen);
        HR_PUSH(found->cpus, cpu);
    }
    chosen_describe(topology, candidates.items[0].pu, chosen, found);
    hwloc_bitmap_free(chosen);
    free(candidates.items);
}

bool hr_topology_read(const char *allowed, double quota_cpus, hr_topology *found, hr_error *error)
{
    *found = (hr_topology){0};
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return hr_fail(error, "cannot start hwloc: %s", strerror(errno));
    /* Otherwise hwloc runs on each CPU in turn, allowed or not. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    bool ok = hwloc_topology_load(topology) == 0 ||
              hr_fail(error, "hwloc cannot read the topology: %s", strerror(errno));
    if (ok) {
        hwloc_bitmap_t set = hwloc_bitmap_alloc();
        hwloc_bitmap_list_sscanf(set, allowed);
        cpus_choose(topology, set, quota_cpus, found);
        hwloc_bitmap_free(set);
        ok = found->cpus.count ||
             hr_fail(error, "hwloc knows none of the allowed CPUs (%s); unset any HWLOC_ variables",
                     allowed);
    }
    hwloc_topology_destroy(topology);
    return ok;
}

void hr_topology_free(hr_topology *topology)
{
    free(topology->cpus.items);
    free(topology->name);
    *topology = (hr_topology){0};
}
