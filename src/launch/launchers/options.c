#include "launch/launchers/options.h"

#include "base/string_list.h"

/* Those of Open MPI, MPICH, Intel MPI and PALS whose values may look like a program. They have one
 * dash or two. */
static const char TAKE_TWO[] = " mca gmca omca pmixmca prtemca gpmixmca env genv ";
static const char TAKE_ONE[] =
    " n np N x H host hosts hostlist hostfile machine machinefile default-hostfile f rf rankfile"
    " wdir gwdir wd path gpath prefix bind-to map-by rank-by output-filename report-pid report-uri"
    " am tune preload-files launcher launcher-exec bootstrap bootstrap-exec launch-agent rmk demux"
    " iface envlist genvlist envexcl genvexcl outfile-pattern errfile-pattern output display stdin"
    " personality runtime-options localhost gtool gtoolfile cpu-bind mem-bind pmi procinfo-file ";

/* As getopt_long() has them. An optional value is joined to its option, which so counts as a flag.
 */
typedef struct {
    const char *launcher;
    const char *letters, *optional_letters; /* that take a value */
    const char *flags, *names;              /* long options without a value, and with one */
} syntax;

static const syntax syntaxes[] = {
    {.launcher = "srun",
     .letters = "ABCDFGJLMNSTWbcdeimnopqrtwx",
     .optional_letters = "IKk",
     .flags = " bcast compress contiguous disable-status exact exclusive external-launcher hold"
              " immediate kill-on-bad-exit label nice no-allocate no-kill oom-kill-step overcommit"
              " overlap oversubscribe preserve-env propagate pty quiet quit-on-interrupt reboot"
              " resv-ports send-libs spread-job stepmgr test-only unbuffered use-min-nodes verbose"
              " x11 ",
     .names = " accel-bind account acctg-freq bb bbf bcast-exclude begin chdir cluster-constraint"
              " clusters comment constraint container container-id core-spec cores-per-socket"
              " cpu-bind cpu_bind cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot"
              " dependency distribution epilog error exclude export extra extra-node-info gid"
              " gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags"
              " het-group hint input job-name jobid licenses mail-type mail-user mcs-label mem"
              " mem-bind mem-per-cpu mem-per-gpu mincpus mpi msg-timeout network nodefile nodelist"
              " nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket"
              " open-mode output partition power prefer priority profile prolog qos relative"
              " reservation signal slurmd-debug sockets-per-node switches task-epilog task-prolog"
              " thread-spec threads threads-per-core time time-min tmp tres-bind tres-per-task uid"
              " wait wckey "},
    {.launcher = "flux",
     .letters = "BNScgnoqt",
     .optional_letters = "",
     .flags = " dry-run exclusive label-io quiet unbuffered verbose ",
     .names = " add-file bank begin-time cores cores-per-task cwd dependency env env-file"
              " env-remove error flags gpus-per-node gpus-per-task input job-name nodes ntasks"
              " output queue requires rlimit setattr setopt signal taskmap tasks-per-core"
              " tasks-per-node time-limit urgency wait-event "},
};

static bool abbreviates(const char *name, const char *list)
{
    char *start = hr_string_format(" %s", name);
    bool found = strstr(list, start) != NULL;
    free(start);
    return found;
}

static size_t long_length(const syntax *of, const char *name)
{
    if (strchr(name, '=') || hr_string_listed(of->flags, name, strlen(name)))
        return 1;
    if (abbreviates(name, of->names))
        return 2;
    return abbreviates(name, of->flags) ? 1 : 0;
}

/* In "-lJ name" and "-lJname", the first letter that takes a value ends the letters. */
static size_t letters_length(const syntax *of, const char *letters)
{
    for (; *letters && !strchr(of->optional_letters, *letters); letters++)
        if (strchr(of->letters, *letters))
            return letters[1] ? 1 : 2;
    return 1;
}

size_t hr_mpirun_option_length(const char *launcher, char *const *word)
{
    size_t dashes = strspn(*word, "-");
    const char *name = *word + dashes;
    if (!word[1] || !*name)
        return 1;
    for (const syntax *of = syntaxes; of < syntaxes + HR_LENGTH(syntaxes); of++)
        if (hr_starts_with(basename(launcher), of->launcher))
            return dashes == 1 ? letters_length(of, name) : long_length(of, name);
    if (strchr(name, '='))
        return 1;
    if (word[2] && hr_string_listed(TAKE_TWO, name, strlen(name)))
        return strchr(word[1], '=') ? 2 : 3; /* MPICH also takes -genv NAME=VALUE */
    return hr_string_listed(TAKE_ONE, name, strlen(name)) ? 2 : 0;
}
