#include "output/json_members.h"
#include "profile/view/parallel.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_SITES = 100 };

static void site_write(hr_output *stream, const hr_recording *recording, const char *key,
                       hr_call_site site)
{
    key_write(stream, key);
    if (!site.call) {
        hr_output_text(stream, "null");
        return;
    }
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, site.address);
    hr_output_text(stream, "{\"call\":");
    hr_output_json_string(stream, site.call);
    string_write(stream, "function", site.function);
    string_write(stream, "module", hr_module_name(recording, site.module));
    string_write(stream, "address", site.address ? address : NULL);
    string_write(stream, "file", site.source.file);
    number_write(stream, "line", site.source.file ? (double)site.source.line : NAN);
    hr_output_text(stream, "}");
}

static void stretch_write(hr_output *stream, const hr_recording *recording, hr_stretch stretch)
{
    site_write(stream, recording, "code_after", stretch.after);
    site_write(stream, recording, "code_before", stretch.before);
}

/* Leaves the object open. */
static void level_write(hr_output *stream, const char *key, hr_efficiency level)
{
    key_write(stream, key);
    hr_output_text(stream, "{\"parallel\":");
    hr_output_number(stream, level.parallel, "null");
    number_write(stream, "load_balance", level.load_balance);
    number_write(stream, "communication", level.communication);
    number_write(stream, "serialisation", level.serialisation);
    number_write(stream, "transfer", level.transfer);
}

static void efficiency_write(hr_output *stream, const hr_parallel *parallel)
{
    level_write(stream, "efficiency", parallel->efficiency.hybrid);
    level_write(stream, "mpi", parallel->efficiency.mpi);
    hr_output_text(stream, "}");
    level_write(stream, "openmp", parallel->efficiency.openmp);
    hr_output_text(stream, "}");
    number_write(stream, "span_s", parallel->span_s);
    hr_output_text(stream, "}");
}

static void calls_write(hr_output *stream, const hr_parallel *parallel)
{
    hr_output_text(stream, ",\"mpi_calls\":[");
    HR_EACH (call, parallel->calls) {
        item_open(stream, call == parallel->calls.items, "name");
        hr_output_json_string(stream, call->name);
        number_write(stream, "calls", call->calls);
        number_write(stream, "sent_bytes", call->sent_bytes);
        number_write(stream, "received_bytes", call->received_bytes);
        number_write(stream, "time_s", call->time_s);
        number_write(stream, "waiting_s", call->waiting_s);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
}

static void wait_sites_write(hr_output *stream, const hr_profile *profile, hr_wait_kind kind)
{
    size_t written = 0;
    hr_output_text(stream, ",\"sites\":[");
    HR_EACH (wait, profile->parallel.wait_sites) {
        if (wait->kind != kind || written == MOST_SITES)
            continue;
        item_open(stream, written++ == 0, "time_s");
        hr_output_number(stream, wait->time_s, "null");
        number_write(stream, "count", wait->count);
        site_write(stream, profile->recording, "site", wait->site);
        number_write(stream, "waiting_rank", wait->waiting_rank);
        number_write(stream, "late_rank", wait->late_rank);
        site_write(stream, profile->recording, "late_site", wait->late_site);
        stretch_write(stream, profile->recording, wait->cause);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
}

static void waits_write(hr_output *stream, const hr_profile *profile)
{
    const hr_parallel *parallel = &profile->parallel;
    hr_wait_kind first = parallel->has_mpi ? HR_WAIT_LATE_SENDER : HR_WAIT_MPI_KINDS;
    hr_wait_kind end = parallel->has_openmp ? HR_WAIT_KINDS : HR_WAIT_MPI_KINDS;
    hr_output_text(stream, ",\"waits\":[");
    for (hr_wait_kind kind = first; kind < end; kind++) {
        item_open(stream, kind == first, "kind");
        hr_output_json_string(stream, hr_wait_names[kind]);
        number_write(stream, "time_s", parallel->waits_s[kind]);
        if (kind < HR_WAIT_MPI_KINDS)
            wait_sites_write(stream, profile, kind);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
}

static void ranks_write(hr_output *stream, const hr_parallel *parallel)
{
    static const char *const fates[] = {"finished", "dead", "missing"};
    hr_output_text(stream, ",\"ranks\":[");
    HR_EACH (rank, parallel->ranks) {
        bool known = rank->fate != HR_RANK_MISSING;
        item_open(stream, rank == parallel->ranks.items, "rank");
        hr_output_number(stream, (double)(rank - parallel->ranks.items), "null");
        string_write(stream, "fate", fates[rank->fate]);
        number_write(stream, "node", known ? (double)rank->node : NAN);
        number_write(stream, "threads", known ? (double)rank->threads : NAN);
        number_write(stream, "useful_s", rank->useful_s);
        number_write(stream, "thread_useful_s", rank->thread_useful_s);
        number_write(stream, "mpi_s", rank->mpi_s);
        number_write(stream, "waiting_s", rank->waiting_s);
        number_write(stream, "caused_s", rank->caused_s);
        number_write(stream, "critical_s", rank->critical_s);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
}

static void path_write(hr_output *stream, const hr_profile *profile)
{
    const hr_critical_path *path = &profile->parallel.critical_path;
    hr_output_text(stream, ",\"critical_path\":{\"length_s\":");
    hr_output_number(stream, path->length_s, "null");
    number_write(stream, "mpi_s", path->mpi_s);
    hr_output_text(stream, ",\"parts\":[");
    for (size_t i = 0; i < path->parts.count && i < MOST_SITES; i++) {
        item_open(stream, i == 0, "time_s");
        hr_output_number(stream, path->parts.items[i].time_s, "null");
        number_write(stream, "average_s", path->parts.items[i].average_s);
        stretch_write(stream, profile->recording, path->parts.items[i].code);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]}");
}

static void volume_write(hr_output *stream, hr_volume volume)
{
    number_write(stream, "messages", volume.messages);
    number_write(stream, "bytes", volume.bytes);
}

static void reach_write(hr_output *stream, const char *key, const hr_matrix *matrix, hr_reach reach)
{
    key_write(stream, key);
    hr_output_text(stream, "{\"sizes\":[");
    for (int size = 0, written = 0; size < HR_SIZE_CLASSES; size++) {
        if (matrix->sizes[reach][size].messages == 0)
            continue;
        item_open(stream, written++ == 0, "from_bytes");
        hr_output_number(stream, size ? ldexp(1, size - 1) : 0, "null");
        volume_write(stream, matrix->sizes[reach][size]);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
    volume_write(stream, matrix->total[reach]);
    hr_output_text(stream, "}");
}

static void matrix_write(hr_output *stream, const hr_matrix *matrix)
{
    hr_output_text(stream, ",\"messages\":{\"ranks_per_cell\":");
    hr_output_number(stream, matrix->ranks_per_cell, "null");
    reach_write(stream, "within_nodes", matrix, HR_WITHIN_NODE);
    reach_write(stream, "between_nodes", matrix, HR_BETWEEN_NODES);
    hr_output_text(stream, ",\"matrix\":[");
    for (uint32_t cell = 0, written = 0; cell < matrix->side * matrix->side; cell++) {
        uint32_t row = cell / matrix->side, column = cell % matrix->side;
        if (matrix->cells[cell].messages == 0)
            continue;
        item_open(stream, written++ == 0, "from");
        hr_output_number(stream, row * matrix->ranks_per_cell, "null");
        number_write(stream, "to", column * matrix->ranks_per_cell);
        volume_write(stream, matrix->cells[cell]);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]}");
}

static void breakdown_write(hr_output *stream, hr_breakdown b)
{
    static const char *const names[] = {"time_s",       "serial_s",         "parallel_s",
                                        "collective_s", "point_to_point_s", "overlap_s",
                                        "imbalance_s"};
    const double values[] = {b.time_s,           b.serial_s,  b.parallel_s, b.collective_s,
                             b.point_to_point_s, b.overlap_s, b.imbalance_s};
    group_write(stream, "breakdown", names, values, HR_LENGTH(values));
}

static void phases_write(hr_output *stream, const hr_profile *profile)
{
    hr_output_text(stream, ",\"phases\":[");
    HR_EACH (phase, profile->parallel.phases) {
        item_open(stream, phase == profile->parallel.phases.items, "repetitions");
        hr_output_number(stream, phase->repetitions, "null");
        number_write(stream, "calls", phase->calls);
        number_write(stream, "ranks", phase->ranks);
        number_write(stream, "start_s", phase->start_s);
        number_write(stream, "end_s", phase->end_s);
        stretch_write(stream, profile->recording, phase->code);
        breakdown_write(stream, phase->total);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
}

static void mpi_write(hr_output *stream, const hr_profile *profile)
{
    const hr_parallel *parallel = &profile->parallel;
    hr_output_text(stream, ",\"mpi\":{\"time_s\":");
    hr_output_number(stream, parallel->mpi_s, "null");
    number_write(stream, "nodes", parallel->nodes);
    number_write(stream, "traced_s", parallel->traced_s);
    number_write(stream, "ideal_s", parallel->ideal_s);
    number_write(stream, "transfer_s", parallel->transfer_s);
    number_write(stream, "between_polls_s", parallel->between_polls_s);
    number_write(stream, "unmatched", parallel->unmatched);
    string_write(stream, "thread_level", parallel->thread_level);
    string_write(stream, "hybrid_kind", hr_hybrid_names[parallel->hybrid_kind]);
    number_write(stream, "overlap_fraction", parallel->overlap_fraction);
    breakdown_write(stream, parallel->breakdown);
    phases_write(stream, profile);
    path_write(stream, profile);
    matrix_write(stream, &parallel->matrix);
    ranks_write(stream, parallel);
    hr_output_text(stream, "}");
}

void hr_parallel_write_json(hr_output *stream, const hr_profile *profile)
{
    const hr_parallel *parallel = &profile->parallel;
    if (!parallel->has_mpi && !parallel->has_openmp)
        return;
    efficiency_write(stream, parallel);
    calls_write(stream, parallel);
    waits_write(stream, profile);
    if (parallel->has_mpi)
        mpi_write(stream, profile);
}
