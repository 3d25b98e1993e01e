#include "launch/launchers/broadcast.h"

#include "base/subprocess/run.h"
#include "launch/mpirun.h"
#include "platform/program.h"

#include <unistd.h>

enum { SBCAST_LIMIT_S = 600 };

#define BY_HAND "in an allocation, copy the program with sbcast, and name the copy without --bcast"

/* As srun has it, a final slash makes `wish` a folder. With no wish srun picks a name on each node,
 * which one command cannot give, so it is one among the node's temporary files. */
static char *copy_name(const char *wish, const char *program)
{
    const char *temporary = getenv("TMPDIR");
    if (!*wish)
        return hr_string_format("%s/slurm_bcast_%s_%s",
                                temporary && *temporary == '/' ? temporary : "/tmp",
                                getenv("SLURM_JOB_ID"), basename(program));
    char *here = *wish == '/' ? NULL : get_current_dir_name();
    char *name = hr_string_format("%s%s%s%s", here ? here : "", here ? "/" : "", wish,
                                  hr_ends_with(wish, "/") ? basename(program) : "");
    free(here);
    return name;
}

static bool sbcast_run(char *program, char *copy, const sigset_t *mask, hr_error *error)
{
    char *words[] = {"sbcast", "--force", "--preserve", program, copy, NULL};
    hr_subprocess_outcome outcome;
    char *said;
    int fault = hr_subprocess_capture((hr_subprocess_plan){.words = words, .mask = mask},
                                      SBCAST_LIMIT_S, &outcome, &said, NULL);
    said[strcspn(said, "\n")] = '\0';
    bool ok = (!fault && outcome.end.exit_status == 0) ||
              hr_fail(error, "sbcast cannot copy %s to %s: %s", program, copy,
                      fault ? strerror(fault) : said);
    free(said);
    return ok;
}

/* Replaces the word by the name of its program's copy. */
static bool program_send(char **word, const char *wish, const sigset_t *mask, hr_error *error)
{
    if (!getenv("SLURM_JOB_ID"))
        return hr_fail(error, "srun --bcast is recorded only in an allocation; start this command "
                              "with salloc or from a batch script, or leave out --bcast");
    char *name = hr_mpirun_program(*word), *program;
    int fault = hr_program_find(name, &program);
    char *copy = copy_name(wish, name);
    bool ok = fault ? hr_fail(error, "cannot copy %s: %s", name, strerror(fault))
                    : sbcast_run(program, copy, mask, error);
    free(program);
    free(name);
    free(*word);
    *word = copy;
    return ok;
}

bool hr_broadcast_take_over(char *const *command, const sigset_t *mask, hr_strings *result,
                            hr_error *error)
{
    *result = (hr_strings){0};
    const char *program = hr_mpirun_first_program(command, error);
    if (!program)
        return false;
    hr_mpirun_kind kind = hr_mpirun_kind_of(command[0]);
    const char *wish = kind == HR_MPIRUN_SLURM ? getenv("SLURM_BCAST") : NULL;
    bool is_more = false; /* than one file to copy */
    char *const *word = command;
    for (; *word != program; word++) {
        is_more |= hr_starts_with(*word, "--send-libs");
        if (kind == HR_MPIRUN_SLURM && hr_string_listed("--bcast --bcast=*", *word, strlen(*word)))
            wish = strchr(*word, '=') ? strchr(*word, '=') + 1 : "";
        else if (kind != HR_MPIRUN_PALS || strcmp(*word, "--transfer") != 0)
            HR_PUSH(*result, hr_string_copy(*word));
    }
    size_t program_index = result->count;
    for (; *word; word++) {
        is_more |= strcmp(*word, ":") == 0;
        HR_PUSH(*result, hr_string_copy(*word));
    }
    HR_PUSH(*result, NULL);
    if (kind == HR_MPIRUN_PALS)
        setenv("PALS_TRANSFER", "false", 1);
    if (!wish)
        return true;
    if (is_more)
        return hr_fail(
            error,
            "srun --bcast cannot be recorded with --send-libs or several programs; " BY_HAND);
    bool ok = program_send(&result->items[program_index], wish, mask, error);
    unsetenv("SLURM_BCAST");
    return ok;
}
