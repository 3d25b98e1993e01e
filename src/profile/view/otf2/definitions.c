/* The archive's definitions. Each kind is numbered from 0, and defined before it is referred to. */
#include "profile/view/otf2/archive.h"
#include "recording/source.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EMPTY, MOST_STRING_BYTES = 4096 };

typedef struct {
    const hr_otf2_archive *archive;
    OTF2_GlobalDefWriter *out;
    OTF2_StringRef strings;
    OTF2_GroupRef groups;
} writer;

/* Defines and frees a text. */
static OTF2_StringRef string_take(writer *w, char *text)
{
    text[strnlen(text, MOST_STRING_BYTES)] = '\0';
    OTF2_GlobalDefWriter_WriteString(w->out, w->strings, text);
    free(text);
    return w->strings++;
}

static OTF2_StringRef string(writer *w, const char *text)
{
    return string_take(w, hr_string_copy(text));
}

static void hosts_define(writer *w)
{
    const hr_recording *recording = w->archive->recording;
    OTF2_StringRef machine = string(w, "machine"), node = string(w, "node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(w->out, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i == 0 || i < recording->hosts.count; i++) {
        const char *name =
            recording->hosts.count ? recording->hosts.items[i].name : recording->run.host;
        OTF2_GlobalDefWriter_WriteSystemTreeNode(w->out, i + 1, string(w, name), node, 0);
    }
}

static void locations_define(writer *w)
{
    HR_EACH (at, w->archive->locations) {
        const char *what = at->group < w->archive->replayed->span.count ? "MPI Rank" : "Process";
        if (at->thread == 0)
            OTF2_GlobalDefWriter_WriteLocationGroup(
                w->out, at->group, string_take(w, hr_string_format("%s %" PRIu32, what, at->group)),
                OTF2_LOCATION_GROUP_TYPE_PROCESS, at->host + 1, OTF2_UNDEFINED_LOCATION_GROUP);
        char *name = at->thread ? hr_string_format("Thread %" PRIu32, at->thread)
                                : hr_string_copy("Master thread");
        OTF2_GlobalDefWriter_WriteLocation(w->out, hr_otf2_location_id(*at), string_take(w, name),
                                           OTF2_LOCATION_TYPE_CPU_THREAD, at->events, at->group);
    }
}

static OTF2_RegionRole role_of(hr_mpi_action action)
{
    static const OTF2_RegionRole collectives[] = {
        OTF2_REGION_ROLE_BARRIER,      OTF2_REGION_ROLE_COLL_ALL2ALL, OTF2_REGION_ROLE_COLL_ONE2ALL,
        OTF2_REGION_ROLE_COLL_ALL2ONE, OTF2_REGION_ROLE_COLL_OTHER,   OTF2_REGION_ROLE_COLL_OTHER};
    if (hr_action_is_collective(action))
        return collectives[action - HR_MPI_BARRIER];
    if (action >= HR_MPI_FILE)
        return OTF2_REGION_ROLE_FILE_IO;
    if (action >= HR_MPI_PUT)
        return OTF2_REGION_ROLE_RMA;
    return action >= HR_MPI_SEND ? OTF2_REGION_ROLE_POINT2POINT : OTF2_REGION_ROLE_FUNCTION;
}

static void region_define(writer *w, uint32_t number, OTF2_StringRef name, OTF2_RegionRole role,
                          OTF2_Paradigm paradigm)
{
    OTF2_GlobalDefWriter_WriteRegion(w->out, number, name, name, EMPTY, role, paradigm,
                                     OTF2_REGION_FLAG_NONE, EMPTY, 0, 0);
}

static void regions_define(writer *w)
{
    const hr_recording *recording = w->archive->recording;
    for (uint32_t call = 0; call < HR_MPI_CALLS; call++)
        region_define(w, call, string(w, hr_mpi_calls[call].name),
                      role_of(hr_mpi_calls[call].action), OTF2_PARADIGM_MPI);
    region_define(w, HR_OTF2_PROGRAM, string(w, "program"), OTF2_REGION_ROLE_ARTIFICIAL,
                  OTF2_PARADIGM_USER);
    region_define(w, HR_OTF2_POLLING, string(w, "MPI polling"), OTF2_REGION_ROLE_ARTIFICIAL,
                  OTF2_PARADIGM_MPI);
    region_define(w, HR_OTF2_NO_SITE, string(w, "!$omp parallel"), OTF2_REGION_ROLE_PARALLEL,
                  OTF2_PARADIGM_OPENMP);
    for (uint32_t i = 0, number = HR_OTF2_SITES; i < recording->sites.count; i++, number++) {
        hr_event_site site = recording->sites.items[i];
        hr_source source = hr_source_at(recording, site.module, site.address);
        char *place = source.file ? hr_string_copy(source.file)
                                  : hr_string_format("0x%" PRIx64, site.address);
        char *name = hr_string_format("%s @%s:%" PRIu32,
                                      w->archive->is_region[i] ? "!$omp parallel" : "call",
                                      basename(place), source.line);
        region_define(w, number, string_take(w, name), OTF2_REGION_ROLE_PARALLEL,
                      OTF2_PARADIGM_OPENMP);
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(w->out, i, string_take(w, place), source.line);
    }
    OTF2_GlobalDefWriter_WriteAttribute(w->out, HR_OTF2_SITE_ATTRIBUTE,
                                        string(w, "SOURCE_CODE_LOCATION"), EMPTY,
                                        OTF2_TYPE_SOURCE_CODE_LOCATION);
}

/* Defines `count` members from the `first` on. Those of another job are left out. */
static OTF2_GroupRef group_define(writer *w, const hr_trace_communicator *communicator,
                                  uint32_t first, uint32_t count)
{
    HR_ARRAY(uint64_t) members = {0};
    uint32_t index = 0;
    for (size_t i = 0; i < communicator->run_count; i++) {
        hr_mpi_rank_run run = communicator->runs[i];
        for (uint32_t k = 0; k < run.count; k++, index++)
            if (run.first >= 0 && index - first < count)
                HR_PUSH(members, (uint32_t)run.first + k * (uint32_t)run.step);
    }
    OTF2_GroupType type = w->groups ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_LOCATIONS;
    OTF2_GlobalDefWriter_WriteGroup(w->out, w->groups, EMPTY, type, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, (uint32_t)members.count, members.items);
    free(members.items);
    return w->groups++;
}

static void communicators_define(writer *w)
{
    uint32_t ranks = w->archive->replayed->span.count;
    if (!ranks)
        return;
    hr_mpi_rank_run all = {0, 1, ranks};
    group_define(w, &(hr_trace_communicator){.runs = &all, .run_count = 1}, 0, ranks);
    for (uint32_t i = 0; i < w->archive->communicators.count; i++) {
        const hr_trace_communicator *c = w->archive->communicators.items[i];
        OTF2_StringRef name = i ? string_take(w, hr_string_format("communicator %" PRIu32, i))
                                : string(w, "MPI_COMM_WORLD");
        OTF2_GroupRef local = group_define(w, c, 0, c->size);
        if (c->remote_size)
            OTF2_GlobalDefWriter_WriteInterComm(w->out, i, name, local,
                                                group_define(w, c, c->size, c->remote_size),
                                                OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
        else
            OTF2_GlobalDefWriter_WriteComm(w->out, i, name, local, OTF2_UNDEFINED_COMM,
                                           OTF2_COMM_FLAG_NONE);
    }
}

void hr_otf2_write_definitions(const hr_otf2_archive *archive)
{
    writer w = {archive, .out = OTF2_Archive_GetGlobalDefWriter(archive->file)};
    if (!w.out)
        return;
    double start_ns = fmin(fmax(0, archive->recording->run.start_unix_s * 1e9), 1e19);
    OTF2_GlobalDefWriter_WriteClockProperties(w.out, 1000000000, 0, archive->end_ns + 1,
                                              (uint64_t)start_ns);
    string(&w, "");
    OTF2_GlobalDefWriter_WriteParadigm(w.out, OTF2_PARADIGM_MPI, string(&w, "MPI"),
                                       OTF2_PARADIGM_CLASS_PROCESS);
    OTF2_GlobalDefWriter_WriteParadigm(w.out, OTF2_PARADIGM_OPENMP, string(&w, "OpenMP"),
                                       OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    hosts_define(&w);
    locations_define(&w);
    regions_define(&w);
    communicators_define(&w);
}
