#include "launch/mpirun.h"

#include "base/string_list.h"
#include "platform/program.h"

#include <stdlib.h>
#include <string.h>

/* The options of Open MPI, MPICH and Slurm whose values may look like a program, without their
 * dashes. After any other option, a word that names no program is taken as its value. */
static const char TAKE_TWO[] = " mca gmca omca pmixmca prtemca gpmixmca env genv ";
static const char TAKE_ONE[] =
    " n np N x H host hosts hostfile machinefile default-hostfile f rf rankfile wdir wd path prefix"
    " bind-to map-by rank-by output-filename report-pid report-uri am tune preload-files launcher"
    " launcher-exec bootstrap bootstrap-exec launch-agent rmk demux iface envlist genvlist"
    " outfile-pattern errfile-pattern output ";
static const char SLURM_TAKE_ONE[] =
    " A account C constraint D chdir e error i input J job-name m distribution o output p partition"
    " q qos w nodelist x exclude comment export mpi prolog epilog task-prolog task-epilog ";
/* These name the programs in a file. */
static const char HIDE_PROGRAMS[] = " app configfile multi-prog ";

bool hr_mpirun_is(const char *word)
{
    const char *name = basename(word);
    size_t stem = strcspn(name, ".");
    return hr_string_listed(" mpirun mpiexec orterun prterun srun ", name, stem) &&
           (!name[stem] ||
            hr_string_listed(" .openmpi .mpich .hydra ", name + stem, strlen(name + stem)));
}

static bool is_runnable(const char *word)
{
    char *path;
    bool found = hr_program_find(word, &path) == 0;
    free(path);
    return found;
}

char *hr_mpirun_program(const char *word)
{
    char *here = hr_string_format("./%s", word);
    if (!strchr(word, '/') && !is_runnable(word) && is_runnable(here))
        return here;
    free(here);
    return hr_string_copy(word);
}

/* A path may be one on another host, or from another working folder. */
static bool may_be_program(const char *word)
{
    char *program = hr_mpirun_program(word);
    bool may = strncmp(word, "./", 2) == 0 || is_runnable(program);
    free(program);
    return may;
}

/* How many words an option takes, itself included. */
static size_t option_length(char *const *word, bool slurm)
{
    const char *name = *word + strspn(*word, "-");
    size_t length = strlen(name);
    if (!word[1] || !length || (strchr(name, '=')))
        return 1;
    if (!slurm && word[2] && hr_string_listed(TAKE_TWO, name, length))
        return strchr(word[1], '=') ? 2 : 3; /* MPICH also takes -genv NAME=VALUE */
    if (hr_string_listed(slurm ? SLURM_TAKE_ONE : TAKE_ONE, name, length))
        return 2;
    return word[1][0] == '-' || may_be_program(word[1]) ? 1 : 2;
}

bool hr_mpirun_rewrite(char *const *command, hr_words prefix, hr_words *result,
                       const char **program, hr_error *error)
{
    bool slurm = strncmp(basename(command[0]), "srun", 4) == 0, in_program = false;
    *result = (hr_words){0};
    *program = NULL;
    HR_PUSH(*result, command[0]);
    for (char *const *word = command + 1; *word;) {
        const char *name = *word + strspn(*word, "-");
        size_t length = 1;
        if (strcmp(*word, ":") == 0) {
            in_program = false;
        } else if (!in_program && name != *word) {
            if (hr_string_listed(HIDE_PROGRAMS, name, strcspn(name, "=")))
                return hr_fail(error,
                               "%s %s hides its programs; in that file, write `headroom run -o DIR "
                               "--` before each, and run %s directly",
                               command[0], *word, command[0]);
            length = option_length(word, slurm);
        } else if (!in_program) {
            HR_EACH (added, prefix)
                HR_PUSH(*result, *added);
            *program = *program ? *program : *word;
            in_program = true;
        }
        HR_APPEND(*result, word, length);
        word += length;
    }
    HR_PUSH(*result, NULL);
    return *program ||
           hr_fail(error,
                   "found no program among the arguments of %s; check its name, or write: %s "
                   "OPTIONS headroom run -- PROGRAM",
                   command[0], command[0]);
}

const char *hr_mpirun_first_program(char *const *command, hr_error *error)
{
    hr_words words;
    const char *program;
    bool ok = hr_mpirun_rewrite(command, (hr_words){0}, &words, &program, error);
    free(words.items);
    return ok ? program : NULL;
}
