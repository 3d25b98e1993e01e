#include "scale/run/command.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/secrets.h"
#include "base/words.h"
#include "output/prose.h"
#include "scale/files/study_file.h"
#include "scale/files/timings_file.h"
#include "scale/run/secrets.h"
#include "scale/view/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { USUAL_REPEATS = 3, MOST_POINTS = 10000 };

/* A study in a folder. */
typedef struct {
    hr_scale_request *asked;
    const hr_scale_user *user;
    hr_study_order order;    /* what the folder says, unless the study is new */
    hr_scale_request stored; /* the same, parsed */
    hr_study_design design;
    hr_study study;
    hr_strings secrets; /* that the stored order lacks */
    char *folder;
    bool is_misuse;
    int signal; /* that stopped it, or 0 */
} job;

static bool page_write(const char *path, const hr_scaling *scaling, hr_error *error)
{
    hr_draft draft;
    if (!hr_draft_open_private(&draft, path, error))
        return false;
    hr_scale_write_html(draft.out, scaling);
    return hr_draft_keep(&draft, error);
}

static bool has_results(const hr_study *study)
{
    HR_EACH (point, study->points)
        if (point->times_s.count || point->disturbed_runs || point->job)
            return true;
    return false;
}

static bool asks_of_size(const hr_scale_request *asked)
{
    return asked->analysis.sizes.count || asked->analysis.fit_size > 0;
}

static bool answer(const job *j, const hr_study *study, hr_error *error)
{
    const hr_scale_request *asked = j->asked;
    if (!study->size_name && asks_of_size(asked))
        j->user->tell("no parameter is the size, so none is predicted; name it with --size");
    hr_scaling scaling = hr_scaling_create(study, &asked->analysis);
    char *own =
        study->folder && !asked->page ? hr_string_format("%s/report.html", study->folder) : NULL;
    const char *page = own ? own : asked->page;
    bool has_page = page && page_write(page, &scaling, error); /* a folder may be read-only */
    asked->write(j->user->out, &scaling, has_page ? page : NULL);
    free(own);
    hr_scaling_free(&scaling);
    return (has_page || !asked->page) &&
           (has_results(study) || hr_fail(error, study->folder ? "no run has succeeded"
                                                               : "no row of the table has a time"));
}

static bool table_answer(const job *j, hr_error *error)
{
    const hr_scale_request *asked = j->asked;
    hr_study study;
    hr_input_columns columns;
    hr_timings_options options = {
        .columns = asked->columns, .size_column = asked->size_name, .weak = asked->weak};
    bool ok =
        hr_timings_read(asked->path, options, &study, &columns, error) && answer(j, &study, error);
    hr_study_free(&study);
    hr_columns_free(&columns);
    return ok;
}

/* Takes from the stored command line whatever this one does not say. */
static bool order_load(job *j, hr_error *error)
{
    hr_scale_request *asked = j->asked, *stored = &j->stored;
    hr_path path = hr_path_in(asked->path, HR_STUDY_ORDER);
    if (access(path.text, F_OK) != 0)
        return hr_fail(error, "%s is not a study: it has no " HR_STUDY_ORDER, asked->path);
    if (!hr_study_order_read(path.text, &j->order, error) ||
        (asked->mode == HR_SCALE_RESUME &&
         !hr_study_secrets_restore(&j->order, &j->secrets, error)))
        return false;
    j->user->parse((int)j->order.arguments.count - 1, j->order.arguments.items, stored);
    if (stored->mode != HR_SCALE_NEW)
        return hr_fail(error, "%s/" HR_STUDY_ORDER " is damaged", asked->path);
    if (asked->trial.plan.limit_s > 0)
        stored->trial.plan.limit_s = asked->trial.plan.limit_s;
    asked->repeats = asked->repeats ? asked->repeats : stored->repeats;
    asked->size_name = asked->size_name ? asked->size_name : stored->size_name;
    asked->no_record |= stored->no_record;
    asked->weak |= stored->weak;
    asked->slurm = (asked->slurm || stored->slurm) && !asked->point;
    HR_EACH (option, asked->sbatch_options)
        HR_PUSH(stored->sbatch_options, *option);
    asked->sbatch_options.count = 0;
    HR_EACH (option, stored->sbatch_options)
        HR_PUSH(asked->sbatch_options, *option);
    j->folder = hr_string_copy(asked->path);
    return true;
}

static bool sbatch_options_check(const hr_scale_request *asked, hr_error *error)
{
    hr_secrets secrets = hr_secrets_find(asked->sbatch_options.items, asked->sbatch_options.count);
    free(secrets.items);
    return !secrets.count || hr_fail(error, "--sbatch would store a secret in each job's script; "
                                            "export it instead, as jobs inherit the environment");
}

static bool design_create(job *j, hr_trial_options *trial, hr_error *error)
{
    const hr_scale_request *asked = j->asked;
    if (asked->slurm || j->stored.slurm) /* each job asks for all that it needs */
        trial->plan.available_cores = HR_MOST_CORES;
    j->design = (hr_study_design){.space = &trial->space,
                                  .plan = &trial->plan,

                                  .repeats = asked->repeats ? asked->repeats : USUAL_REPEATS,
                                  .record = !asked->no_record,
                                  .weak = asked->weak,
                                  .size_name = asked->size_name};
    bool ok = hr_trial_space_expand(&trial->space, &j->design.configurations, error) &&
              (j->design.configurations.count <= MOST_POINTS ||
               hr_fail(error, "the lists make over %d points; shorten them", MOST_POINTS)) &&
              (!asked->slurm || !trial->plan.input_name ||
               hr_fail(error, "jobs that run at once cannot share --input-name; use {input}")) &&
              (asked->mode == HR_SCALE_REPORT || sbatch_options_check(asked, error)) &&
              hr_study_lay_out(&j->design, &j->study, error);
    hr_strings words = hr_trial_words_masked(&trial->plan);
    j->study.title = hr_string_copy(hr_label_of_command(words.items, words.count, 400).text);
    hr_strings_free(&words);
    j->is_misuse = !ok;
    return ok;
}

static bool order_store(job *j, char **argv, hr_error *error)
{
    j->folder = hr_study_folder_create(j->asked->path, hr_trial_program(j->design.plan), error);
    if (!j->folder)
        return false;
    hr_study_order order = {.directory = getcwd(NULL, 0), .stamp = hr_study_stamp(j->design.plan)};
    hr_study_secrets_withhold(argv, &j->design, &order, &j->secrets);
    bool ok = (order.directory || hr_fail(error, "the working folder is gone")) &&
              hr_study_order_write(hr_path_in(j->folder, HR_STUDY_ORDER).text, &order, error);
    hr_study_order_free(&order);
    return ok;
}

/* From another folder than the study's own, its paths and the page's are made absolute. */
static bool directory_enter(job *j, char **page, hr_error *error)
{
    char *here = getcwd(NULL, 0), *folder = realpath(j->folder, NULL);
    bool ok = true;
    if (here && folder && strcmp(here, j->order.directory) != 0) {
        if (j->asked->page && *j->asked->page != '/')
            j->asked->page = *page = hr_string_format("%s/%s", here, j->asked->page);
        free(j->folder);
        j->folder = hr_string_copy(folder);
        ok = chdir(j->order.directory) == 0 ||
             hr_fail(error, "the study runs in %s: %s", j->order.directory, strerror(errno));
    }
    free(folder);
    free(here);
    return ok;
}

static bool stamp_check(const job *j, hr_error *error)
{
    char *stamp = hr_study_stamp(j->design.plan);
    bool is_same = strcmp(stamp, j->order.stamp) == 0;
    free(stamp);
    return is_same || hr_fail(error,
                              "the program or the template has changed since %s began; start "
                              "a new study, or read that one with --report",
                              j->folder);
}

/* Batch jobs share the lock, which lasts as long as this process. Some file systems have none. */
static bool lock_take(const job *j, hr_error *error)
{
    int fd = open(hr_path_in(j->folder, HR_STUDY_ORDER).text, O_RDWR | O_CLOEXEC);
    int how = j->asked->point || j->asked->slurm ? LOCK_SH : LOCK_EX;
    return (fd >= 0 || hr_fail(error, "cannot write to %s: %s", j->folder, strerror(errno))) &&
           (flock(fd, how | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
            hr_fail(error, "%s is being run already; --report shows how far it is", j->folder));
}

/* For free(). */
static char *next_step_text(const char *opening, const char *option, const char *folder)
{
    char *quoted = hr_words_quoted(folder);
    char *text = hr_string_format("%s: headroom scale %s %s", opening, option, quoted);
    free(quoted);
    return text;
}

static bool points_run(job *j, hr_error *error)
{
    const hr_scale_request *asked = j->asked;
    hr_study *study = &j->study;
    hr_study_session session = {.end = study->points.count, .tell = j->user->progress};
    if ((size_t)asked->point > session.end)
        return hr_fail(error, "the study has only %zu points", session.end);
    if (asked->point) {
        session.end = (size_t)asked->point;
        session.first = session.end - 1;
    }
    bool ok = true;
    for (size_t i = session.first; ok && asked->retry && i < session.end; i++)
        ok = hr_study_failures_forget(&study->points.items[i], error);
    ok = ok && hr_study_run(&j->design, study, &session, error);
    if (session.signal) {
        j->signal = session.signal;
        char *text = next_step_text("stopped. Go on with", "--resume", study->folder);
        ok = hr_fail(error, "%s", text);
        free(text);
    }
    return ok;
}

static bool points_submit(job *j, hr_error *error)
{
    const hr_scale_request *asked = j->asked;
    const hr_study_design *design = &j->design;
    hr_study *study = &j->study;
    int jobs = 0;
    HR_EACH (point, study->points) {
        bool is_queued, may_retry = asked->retry && (point->failures || point->record_failure);
        if (!may_retry && !hr_study_runs_lacking(design, point))
            continue;
        if (!hr_slurm_ask(point, &is_queued, error))
            return false;
        if (is_queued)
            continue;
        if ((may_retry && !hr_study_failures_forget(point, error)) ||
            !hr_slurm_script_write(design, study, point, asked->sbatch_options, error) ||
            (!asked->dry_run && !hr_slurm_submit(point, error)))
            return false;
        jobs++;
        if (asked->dry_run)
            j->user->tell("wrote %s/" HR_STUDY_SCRIPT, point->folder);
        else
            j->user->tell("%s is job %s", point->folder, point->job);
    }
    if (jobs) {
        char *text =
            next_step_text(asked->dry_run ? "submit them with" : "collect the results with",
                           asked->dry_run ? "--resume" : "--report", study->folder);
        j->user->tell("%s", text);
        free(text);
    }
    return true;
}

static bool commands_write(FILE *out, const hr_study_design *design, hr_error *error)
{
    bool ok = true;
    HR_EACH (configuration, design->configurations) {
        hr_trial_command command = {0};
        ok = ok && hr_trial_command_create(design->plan, configuration, "POINT", &command, error);
        char *line = ok ? hr_trial_command_line(&command) : NULL;
        char *shown = ok ? hr_words_printable(line, SIZE_MAX) : NULL;
        if (shown)
            fprintf(out, "%s\n", shown);
        free(shown);
        free(line);
        hr_trial_command_free(&command);
    }
    return ok;
}

static bool study_answer(job *j, char **argv, char **page, hr_error *error)
{
    const hr_scale_request *asked = j->asked;
    bool is_new = asked->mode == HR_SCALE_NEW, runs = asked->mode != HR_SCALE_REPORT;
    hr_trial_options *trial = is_new ? &j->asked->trial : &j->stored.trial;
    if ((!is_new && !order_load(j, error)) || !design_create(j, trial, error) ||
        (runs && !is_new && !(directory_enter(j, page, error) && stamp_check(j, error))) ||
        (runs && !hr_trial_options_check(trial, &j->design.configurations, error)))
        return false;
    if (asked->dry_run && !asked->slurm)
        return commands_write(j->user->out, &j->design, error);
    if ((is_new && !order_store(j, argv, error)) || (runs && !lock_take(j, error)) ||
        !hr_study_runs_load(&j->study, j->folder, error))
        return false;
    if (asked->slurm)
        hr_study_secrets_export(&j->secrets);
    if (runs && !(asked->slurm ? points_submit : points_run)(j, error))
        return false;
    if (asked->dry_run || asked->point)
        return true;
    hr_study_facts_load(&j->study);
    if (!asks_of_size(asked))
        hr_study_size_review(&j->design, &j->study);
    return answer(j, &j->study, error);
}

void hr_scale_request_free(hr_scale_request *asked)
{
    hr_trial_space_free(&asked->trial.space);
    free(asked->sbatch_options.items);
    free(asked->analysis.cores.items);
    free(asked->analysis.sizes.items);
}

bool hr_scale_command(hr_scale_request *asked, char **argv, const hr_scale_user *user,
                      hr_ending *ending, hr_error *error)
{
    job j = {.asked = asked, .user = user};
    char *page = NULL;
    bool ok = asked->mode == HR_SCALE_TABLE ? table_answer(&j, error)
                                            : study_answer(&j, argv, &page, error);
    hr_study_free(&j.study);
    hr_configurations_free(&j.design.configurations);
    hr_scale_request_free(&j.stored);
    hr_study_order_free(&j.order);
    hr_strings_free(&j.secrets);
    free(j.folder);
    free(page);
    *ending = (hr_ending){.signal = j.signal};
    if (!ok)
        ending->exit_status = j.is_misuse ? HR_EXIT_MISUSE : HR_EXIT_FAILURE;
    return ok;
}
