#include "profile/view/otf2/archive.h"

#include "base/directory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EVENT_CHUNK_BYTES = 1 << 20, DEFINITION_CHUNK_BYTES = 4 << 20, BYTES_A_MEMBER = 10 };

typedef struct {
    hr_table_key key;
    uint32_t number; /* + 1 */
} numbered;

OTF2_CommRef hr_otf2_communicator(hr_otf2_archive *archive, const hr_trace_communicator *members)
{
    numbered *entry = HR_TABLE_AT(numbered, archive->communicator_numbers, members->identity, 0);
    if (!entry->number) {
        HR_PUSH(archive->communicators, members);
        entry->number = (uint32_t)archive->communicators.count;
    }
    return entry->number - 1;
}

OTF2_CollectiveOp hr_otf2_operation(hr_mpi_call call, hr_mpi_action action)
{
    /* Each name comes before those that are part of it. */
    static const struct {
        const char *name;
        OTF2_CollectiveOp operation;
    } operations[] = {
#define ROW(name) {#name, OTF2_COLLECTIVE_OP_##name}
        ROW(REDUCE_SCATTER_BLOCK),
        ROW(REDUCE_SCATTER),
        ROW(ALLREDUCE),
        ROW(REDUCE),
        ROW(ALLGATHERV),
        ROW(ALLGATHER),
        ROW(GATHERV),
        ROW(GATHER),
        ROW(SCATTERV),
        ROW(SCATTER),
        ROW(ALLTOALLV),
        ROW(ALLTOALLW),
        ROW(ALLTOALL),
        ROW(EXSCAN),
        ROW(SCAN),
        ROW(BCAST),
        ROW(BARRIER),
#undef ROW
    };
    static const OTF2_CollectiveOp by_action[] = {
        OTF2_COLLECTIVE_OP_BARRIER, OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_COLLECTIVE_OP_BCAST,
        OTF2_COLLECTIVE_OP_REDUCE,  OTF2_COLLECTIVE_OP_SCAN,      OTF2_COLLECTIVE_OP_ALLTOALL};
    for (size_t i = 0; i < HR_LENGTH(operations); i++)
        if (strcasestr(hr_mpi_calls[call].name, operations[i].name))
            return operations[i].operation;
    return strpbrk(hr_mpi_calls[call].arguments, "CX") ? OTF2_COLLECTIVE_OP_CREATE_HANDLE
                                                       : by_action[action - HR_MPI_BARRIER];
}

/* Keeps the library's first complaint, which it would otherwise print. */
static OTF2_ErrorCode fault_keep(void *kept, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (code > OTF2_SUCCESS && *(OTF2_ErrorCode *)kept == OTF2_SUCCESS)
        *(OTF2_ErrorCode *)kept = code;
    return code;
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

static void archive_fill(hr_otf2_archive *archive)
{
    const hr_mpi_span *span = &archive->replayed->span;
    OTF2_Archive_OpenEvtFiles(archive->file);
    uint32_t group = 0;
    for (; group < span->count; group++)
        hr_otf2_write_events(archive, span->ranks[group].process, group);
    HR_EACH (process, archive->recording->trace.processes)
        if (process->rank == HR_NO_RANK)
            hr_otf2_write_events(archive, process, group++);
    OTF2_Archive_CloseEvtFiles(archive->file);
    /* Readers expect each location's own definitions, although there are none. */
    OTF2_Archive_OpenDefFiles(archive->file);
    HR_EACH (location, archive->locations)
        OTF2_Archive_CloseDefWriter(
            archive->file,
            OTF2_Archive_GetDefWriter(archive->file, hr_otf2_location_id(*location)));
    OTF2_Archive_CloseDefFiles(archive->file);
    hr_otf2_write_definitions(archive);
}

bool hr_otf2_write(const char *folder, const hr_recording *recording, const hr_replayed *replayed,
                   hr_error *error)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    if (access(hr_path_in(folder, "traces").text, F_OK) == 0)
        return hr_fail(error, "%s holds a trace already; name another folder", folder);
    OTF2_ErrorCode fault = OTF2_SUCCESS;
    OTF2_Error_RegisterCallback(fault_keep, &fault);
    uint64_t group_bytes = (uint64_t)BYTES_A_MEMBER * replayed->span.count;
    hr_otf2_archive archive = {recording, replayed,
                               OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE,
                                                 EVENT_CHUNK_BYTES,
                                                 DEFINITION_CHUNK_BYTES + group_bytes,
                                                 OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE),
                               .is_region = hr_allocate(recording->sites.count, sizeof(bool))};
    if (archive.file) {
        OTF2_Archive_SetFlushCallbacks(archive.file, &flushing, NULL);
        OTF2_Archive_SetCreator(archive.file, "Headroom " HR_VERSION);
        if (OTF2_Archive_SetSerialCollectiveCallbacks(archive.file) == OTF2_SUCCESS)
            archive_fill(&archive);
        OTF2_Archive_Close(archive.file);
    }
    OTF2_Error_RegisterCallback(NULL, NULL);
    free(archive.locations.items);
    free(archive.communicators.items);
    free(archive.communicator_numbers.entries);
    free(archive.is_region);
    return (archive.file && fault == OTF2_SUCCESS) ||
           hr_fail(error, "%s: cannot write the trace (%s); name another folder", folder,
                   OTF2_Error_GetDescription(fault));
}
