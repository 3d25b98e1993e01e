#include "recording/files/check.h"

#include "wire/epoch.h"
#include "wire/reuse.h"

/* Where the walk over a sorted table has come to. */
typedef struct {
    uint32_t module;
    uint64_t address;
} position;

/* Whether a row that starts at `start` may come next. The row after it may start at `next`. */
static bool follows(position *at, uint32_t module, uint64_t start, uint64_t next)
{
    bool ordered = module > at->module || (module == at->module && start >= at->address);
    *at = (position){module, next};
    return ordered;
}

static bool processes_valid(const hr_recording *recording)
{
    HR_EACH (process, recording->processes)
        if (process->end > HR_END_EXEC || process->cut >= HR_CUT_REASONS)
            return false;
    return true;
}

static bool threads_valid(const hr_recording *recording)
{
    HR_EACH (thread, recording->threads)
        if (thread->process >= recording->processes.count)
            return false;
    return true;
}

static bool blocks_valid(const hr_recording *recording)
{
    position at = {0};
    HR_EACH (block, recording->blocks)
        if (block->module >= recording->modules.count || block->count == 0 ||
            block->address + block->length <= block->address ||
            block->code > recording->code.count ||
            block->length > recording->code.count - block->code ||
            !follows(&at, block->module, block->address, block->address))
            return false;
    return true;
}

static bool edges_valid(const hr_recording *recording)
{
    position at = {0};
    HR_EACH (edge, recording->edges)
        if (edge->module >= recording->modules.count ||
            !follows(&at, edge->module, edge->from_end, edge->from_end))
            return false;
    return true;
}

static bool samples_valid(const hr_recording *recording)
{
    position at = {0};
    HR_EACH (sample, recording->samples)
        if ((sample->module >= recording->modules.count && sample->module != HR_NO_MODULE) ||
            sample->thread >= recording->threads.count || sample->kind >= HR_TIME_KINDS ||
            !follows(&at, sample->module, sample->address, sample->address))
            return false;
    return true;
}

static bool reuses_valid(const hr_recording *recording)
{
    position at = {0};
    HR_EACH (reuse, recording->reuses)
        if (reuse->module >= recording->modules.count || reuse->kind >= HR_REUSE_KINDS ||
            !follows(&at, reuse->module, reuse->address, reuse->address))
            return false;
    return true;
}

static bool targets_valid(const hr_recording *recording)
{
    position at = {0};
    HR_EACH (target, recording->targets)
        if (target->module >= recording->modules.count ||
            target->to_module >= recording->modules.count ||
            !follows(&at, target->module, target->from_end, target->from_end))
            return false;
    return true;
}

static bool paths_valid(const hr_recording *recording)
{
    const hr_path_node *nodes = recording->paths.items;
    HR_EACH (node, recording->paths)
        if ((node->module >= recording->modules.count && node->module != HR_NO_MODULE) ||
            (node->kind >= HR_TIME_KINDS && node->kind != HR_PATH_CALLER) ||
            (node->parent != HR_NO_PATH &&
             (node->parent >= node - nodes || nodes[node->parent].kind != HR_PATH_CALLER)))
            return false;
    return true;
}

static bool epochs_valid(const hr_recording *recording)
{
    position at = {0};
    HR_EACH (time, recording->epochs)
        if ((time->module >= recording->modules.count && time->module != HR_NO_MODULE) ||
            time->kind >= HR_TIME_KINDS || time->epoch >= HR_EPOCHS ||
            !follows(&at, 0, time->epoch, time->epoch))
            return false;
    return true;
}

static bool strings_valid(const hr_recording *recording)
{
    return recording->strings.count == 0 ||
           recording->strings.items[recording->strings.count - 1] == '\0';
}

static bool symbols_valid(const hr_recording *recording)
{
    position at = {0};
    HR_EACH (symbol, recording->symbols)
        if (symbol->module >= recording->modules.count ||
            symbol->name >= recording->strings.count || symbol->start >= symbol->end ||
            !follows(&at, symbol->module, symbol->start, symbol->end))
            return false;
    return true;
}

static bool lines_valid(const hr_recording *recording)
{
    position at = {0};
    HR_EACH (line, recording->lines)
        if (line->module >= recording->modules.count || line->place >= recording->places.count ||
            line->start >= line->end || !follows(&at, line->module, line->start, line->end))
            return false;
    return true;
}

static bool places_valid(const hr_recording *recording)
{
    HR_EACH (place, recording->places)
        if (place->file >= recording->strings.count ||
            place->function >= recording->strings.count ||
            (place->inlined_at != HR_NO_PLACE &&
             place->inlined_at >= place - recording->places.items))
            return false;
    return true;
}

static bool sites_valid(const hr_recording *recording)
{
    HR_EACH (site, recording->sites)
        if (site->module >= recording->modules.count && site->module != HR_NO_MODULE)
            return false;
    return true;
}

static bool region_uses_valid(const hr_recording *recording)
{
    HR_EACH (use, recording->region_uses)
        if (use->thread >= recording->threads.count ||
            (use->parent != HR_NO_USER_REGION && use->parent >= use - recording->region_uses.items))
            return false;
    HR_EACH (misuse, recording->misuses)
        if (misuse->kind >= HR_MISUSES)
            return false;
    return true;
}

static bool placements_valid(const hr_recording *recording)
{
    HR_EACH (placement, recording->placements)
        if (placement->host >= recording->hosts.count)
            return false;
    return recording->placements.count == 0 ||
           recording->placements.count == recording->processes.count;
}

static bool readings_valid(const hr_recording *recording)
{
    HR_EACH (reading, recording->readings)
        if (reading->thread >= recording->threads.count || reading->share > HR_PMU_ALWAYS ||
            (reading->region != HR_NO_USER_REGION &&
             reading->region >= recording->region_uses.count))
            return false;
    return true;
}

static const struct {
    bool (*holds)(const hr_recording *);
    const char *fault;
} promises[] = {
    {processes_valid, "a process ends in an unknown way"},
    {threads_valid, "a thread belongs to no process"},
    {blocks_valid, "a block is out of bounds or out of order"},
    {edges_valid, "an edge is out of bounds or out of order"},
    {samples_valid, "a sample is out of bounds or out of order"},
    {reuses_valid, "a simulated access is out of bounds or out of order"},
    {targets_valid, "a call's target is out of bounds or out of order"},
    {paths_valid, "a call path is out of bounds"},
    {epochs_valid, "an epoch is out of bounds or out of order"},
    {strings_valid, "a name has no end"},
    {symbols_valid, "a symbol is out of bounds or out of order"},
    {lines_valid, "a line is out of bounds or out of order"},
    {sites_valid, "a call site is in no module"},
    {placements_valid, "a process is on no host"},
    {region_uses_valid, "a marked region is out of bounds"},
    {readings_valid, "a counter's reading is out of bounds"},
    {places_valid, "a place in the source is out of bounds"},
};

const char *hr_recording_check(const hr_recording *recording)
{
    for (size_t i = 0; i < HR_LENGTH(promises); i++)
        if (!promises[i].holds(recording))
            return promises[i].fault;
    return NULL;
}
