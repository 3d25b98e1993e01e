#include "launch/mpirun.h"

#include "base/string_list.h"
#include "launch/launchers/options.h"
#include "platform/program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* These name the programs in a file. */
static const char HIDE_PROGRAMS[] = " app configfile multi-prog ";

size_t hr_mpirun_words(char *const *command)
{
    const char *name = basename(command[0]);
    if (strcmp(name, "flux") == 0)
        return command[1] && strcmp(command[1], "run") == 0 ? 2 : 0;
    size_t stem = strcspn(name, ".");
    bool is_known = hr_string_listed(" mpirun mpiexec orterun prterun srun ", name, stem) &&
                    (!name[stem] || hr_string_listed(" .openmpi .mpich .hydra ", name + stem,
                                                     strlen(name + stem)));
    return is_known ? 1 : 0;
}

/* The first row that fits decides. */
static const struct kind_row {
    hr_mpirun_kind kind;
    const char *names;
    const char *beside; /* a program in the same folder, if the name is not enough */
} kind_rows[] = {
    {HR_MPIRUN_SLURM, "srun", NULL},
    {HR_MPIRUN_FLUX, "flux", NULL},
    {HR_MPIRUN_INTEL, "mpirun mpiexec.hydra", "hydra_bstrap_proxy"},
    {HR_MPIRUN_MPICH, "mpiexec.hydra", NULL},
    {HR_MPIRUN_OPENMPI, "orterun prterun prte", NULL},
    {HR_MPIRUN_OPENMPI, "mpirun*", "ompi_info"},
};

static bool row_fits(const struct kind_row *row, const char *word, const char *real)
{
    const char *name = basename(real);
    if (!hr_string_listed(row->names, name, strlen(name)))
        return !row->beside && hr_string_listed(row->names, basename(word), strlen(basename(word)));
    if (!row->beside)
        return true;
    char *mark = hr_string_format("%.*s%s", (int)(name - real), real, row->beside);
    bool found = access(mark, X_OK) == 0;
    free(mark);
    return found;
}

hr_mpirun_kind hr_mpirun_kind_of(const char *word)
{
    char *path;
    hr_program_find(word, &path);
    char *real = path ? realpath(path, NULL) : NULL;
    hr_mpirun_kind kind = HR_MPIRUN_UNKNOWN;
    for (size_t i = 0; kind == HR_MPIRUN_UNKNOWN && i < HR_LENGTH(kind_rows); i++)
        if (row_fits(&kind_rows[i], word, real ? real : word))
            kind = kind_rows[i].kind;
    if (kind == HR_MPIRUN_UNKNOWN && real && strstr(real, "/pals/")) /* /opt/cray/pals/1.4/bin */
        kind = HR_MPIRUN_PALS;
    free(real);
    free(path);
    return kind;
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

/* After an unknown option, a word that names no program is taken as its value. */
static size_t option_length(const char *launcher, char *const *word)
{
    size_t known = hr_mpirun_option_length(launcher, word);
    if (known)
        return known;
    return word[1][0] == '-' || may_be_program(word[1]) ? 1 : 2;
}

bool hr_mpirun_rewrite(char *const *command, hr_words prefix, hr_words *result,
                       const char **program, hr_error *error)
{
    size_t own_words = hr_mpirun_words(command) == 2 ? 2 : 1;
    bool parts_programs = own_words == 1, in_program = false; /* Flux starts only one */
    *result = (hr_words){0};
    *program = NULL;
    HR_APPEND(*result, command, own_words);
    for (char *const *word = command + own_words; *word;) {
        const char *name = *word + strspn(*word, "-");
        size_t length = 1;
        if (parts_programs && strcmp(*word, ":") == 0) {
            in_program = false;
        } else if (!in_program && name != *word) {
            if (hr_string_listed(HIDE_PROGRAMS, name, strcspn(name, "=")))
                return hr_fail(error,
                               "%s %s hides its programs; in that file, write `headroom run -o DIR "
                               "--` before each, and run %s directly",
                               command[0], *word, command[0]);
            length = option_length(command[0], word);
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
