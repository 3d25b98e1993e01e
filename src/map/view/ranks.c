#include "map/view/ranks.h"

#include "output/prose.h"
#include "output/sheet.h"

#include <math.h>
#include <stdlib.h>

const char *const hr_launcher_names[HR_LAUNCHERS] = {"openmpi", "mpich", "slurm"};

static const char *const domain_keys[HR_DOMAINS] = {"nodes", "packages", "numa_nodes", "caches"};
static const char *const domain_words[HR_DOMAINS] = {"nodes", "packages", "NUMA nodes",
                                                     "L3 caches"};

static const char *host_of(const hr_rank_plan *plan, const hr_seat *seat)
{
    return plan->hosts.items[seat->within[HR_DOMAIN_HOST]].name;
}

/* MPICH's and Slurm's files have one host for each rank, and no cores. */
void hr_rank_file_write(FILE *out, const hr_rank_plan *plan, hr_launcher launcher)
{
    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        const hr_seat *seat = &plan->seats[plan->seat_of[rank]];
        if (launcher != HR_LAUNCHER_OPENMPI)
            fprintf(out, "%s\n", host_of(plan, seat));
        else if (seat->cores == 1)
            fprintf(out, "rank %u=%s slot=%u\n", rank, host_of(plan, seat), seat->first_core);
        else
            fprintf(out, "rank %u=%s slot=%u-%u\n", rank, host_of(plan, seat), seat->first_core,
                    seat->first_core + seat->cores - 1);
    }
}

static uint32_t host_number(const hr_rank_plan *plan, uint32_t rank)
{
    return plan->seats[plan->seat_of[rank]].within[HR_DOMAIN_HOST];
}

bool hr_rank_options_needed(const hr_rank_plan *plan, hr_launcher launcher)
{
    bool *left = hr_allocate(plan->hosts.count, sizeof *left), returns = false;
    for (uint32_t rank = 1; rank < plan->ranks; rank++) {
        if (host_number(plan, rank) != host_number(plan, rank - 1))
            left[host_number(plan, rank - 1)] = true;
        returns |= left[host_number(plan, rank)];
    }
    free(left);
    return launcher == HR_LAUNCHER_MPICH && returns;
}

/* The hosts are numbered as the ranks meet them, which leaves out those that have none. */
void hr_rank_options_write(FILE *out, const hr_rank_plan *plan)
{
    uint32_t *place = hr_allocate(plan->hosts.count, sizeof *place), met = 0;
    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        uint32_t host = host_number(plan, rank);
        if (!place[host]) {
            fprintf(out, "%s%s", met ? "," : "-hosts ", plan->hosts.items[host].name);
            place[host] = ++met;
        }
    }
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        fprintf(out, "%s%u", rank ? "," : " -rankmap ", place[host_number(plan, rank)] - 1);
    fputc('\n', out);
    free(place);
}

typedef struct {
    const char *title, *before, *after; /* round the file's name */
} command_form;

static void form_print(FILE *out, command_form form, const char *path, uint32_t ranks)
{
    char *quoted = hr_words_quoted(path), *shown = hr_words_printable(quoted, SIZE_MAX);
    fprintf(out, "  %s  %s%s%s -n %u PROGRAM\n", form.title, form.before, shown, form.after, ranks);
    free(quoted);
    free(shown);
}

static void command_print(FILE *out, const hr_rank_plan *plan, hr_launcher launcher,
                          const char *path)
{
    static const command_form forms[HR_LAUNCHERS][2] = {
        [HR_LAUNCHER_OPENMPI] = {{"Run with:", "mpirun --rankfile ", ""},
                                 {"Open MPI 5:", "mpirun --map-by rankfile:file=", ""}},
        [HR_LAUNCHER_MPICH] = {{"Run with:", "mpiexec -f ", ""},
                               {"Intel MPI:", "mpiexec -machinefile ", ""}},
        [HR_LAUNCHER_SLURM] = {{"Run with:", "SLURM_HOSTFILE=", " srun --distribution=arbitrary"}}};
    static const command_form with_options = {"Run with:", "mpiexec $(cat ",
                                              HR_RANK_OPTIONS_SUFFIX ")"};
    if (!path) {
        fputs("\n  Add --rankfile FILE to write this placement for a launcher.\n", out);
        return;
    }
    fputc('\n', out);
    bool has_options = hr_rank_options_needed(plan, launcher);
    form_print(out, has_options ? with_options : forms[launcher][0], path, plan->ranks);
    if (forms[launcher][1].title)
        form_print(out, forms[launcher][1], path, plan->ranks);
    if (has_options)
        hr_paragraph_print(out, 2,
                           "MPICH 4.0 lacks -rankmap. It takes the second file with -f, and then "
                           "a host's ranks share memory only where their numbers are consecutive.");
    if (launcher != HR_LAUNCHER_OPENMPI && plan->has_topology)
        fputs("  That file names hosts only, so just the figure between nodes holds for it.\n",
              out);
}

static void notes_print(FILE *out, const hr_rank_plan *plan, uint32_t nodes)
{
    bool shares_cores = false;
    for (uint32_t i = 1; i < plan->ranks; i++)
        shares_cores |= plan->seats[i].first_core == plan->seats[i - 1].first_core &&
                        host_of(plan, &plan->seats[i]) == host_of(plan, &plan->seats[i - 1]);
    const char *notes[] = {
        plan->is_as_recorded ? "Before is the recorded placement, with a node's ranks in order."
                             : "Before is the ranks in order, filling each host's slots in turn.",
        "These are the recorded point-to-point bytes. Collectives are left out.",
        nodes == 1 && !plan->has_topology
            ? "There is one node, so nothing to gain: give --hosts or --topology."
            : NULL,
        shares_cores ? "A host has more ranks than cores, so some share one." : NULL};
    for (size_t i = 0; i < HR_LENGTH(notes); i++)
        if (notes[i])
            hr_paragraph_print(out, 2, notes[i]);
}

static hr_word change_word(double change)
{
    return hr_word_format("%+.0f%%", 100 * change);
}

void hr_ranks_text_write(FILE *out, const hr_rank_plan *plan, hr_launcher launcher,
                         const char *path)
{
    uint32_t nodes = 1;
    for (uint32_t i = 1; i < plan->ranks; i++)
        if (host_of(plan, &plan->seats[i]) != host_of(plan, &plan->seats[i - 1]))
            nodes++;
    fprintf(out, "%s on %s, with %s of messages between ranks\n\n",
            hr_word_plural(plan->ranks, "rank").text, hr_word_plural(nodes, "node").text,
            hr_word_fine_bytes(plan->bytes).text);
    hr_sheet sheet = hr_sheet_text(out);
    for (int domain = 0; domain < HR_DOMAINS; domain++) {
        double before = plan->before_bytes[domain], after = plan->after_bytes[domain];
        if (domain > 0 && before == plan->before_bytes[domain - 1] &&
            after == plan->after_bytes[domain - 1])
            continue;
        hr_sheet_row(&sheet);
        HR_CELL_TEXT(&sheet, domain_words[domain], NULL, "traffic between", .width = 18);
        HR_CELL(&sheet, before, NULL, "before", hr_word_fine_bytes, .width = 9);
        HR_CELL(&sheet, after, NULL, "after", hr_word_fine_bytes, .width = 9);
        HR_CELL(&sheet, after / before - 1, NULL, "change", change_word, .width = 8,
                .blank = before == 0 || before == after);
    }
    hr_sheet_close(&sheet);
    fputc('\n', out);
    notes_print(out, plan, nodes);
    command_print(out, plan, launcher, path);
}

void hr_ranks_json_write(FILE *file, const hr_rank_plan *plan)
{
    hr_json *json = hr_json_start(file);
    hr_json_number(json, "format", 1);
    hr_json_string(json, "before", plan->is_as_recorded ? "recorded" : "in_order");
    hr_json_number(json, "bytes", plan->bytes);
    double before[HR_DOMAINS], after[HR_DOMAINS];
    for (int domain = 0; domain < HR_DOMAINS; domain++) {
        bool is_known = domain == HR_DOMAIN_HOST || plan->has_topology;
        before[domain] = is_known ? plan->before_bytes[domain] : NAN;
        after[domain] = is_known ? plan->after_bytes[domain] : NAN;
    }
    hr_json_group(json, "before_bytes", domain_keys, before, HR_DOMAINS);
    hr_json_group(json, "after_bytes", domain_keys, after, HR_DOMAINS);
    HR_JSON_ARRAY (json, "ranks")
        for (uint32_t rank = 0; rank < plan->ranks; rank++)
            HR_JSON_OBJECT (json, NULL) {
                const hr_seat *seat = &plan->seats[plan->seat_of[rank]];
                hr_json_string(json, "host", host_of(plan, seat));
                hr_json_number(json, "first_core", seat->first_core);
                hr_json_number(json, "cores", seat->cores);
            }
    hr_json_finish(json);
}
