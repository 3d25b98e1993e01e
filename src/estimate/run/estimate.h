/* The cost of source files, found with GCC's front end. Nothing in them is run.
 *
 * sources.h finds them, compile.h runs a command.h for each, in the order that modules.h suggests,
 * and object.h adds what the dumps lack. The code then goes to cost/. */
#ifndef HR_ESTIMATE_RUN_ESTIMATE_H
#define HR_ESTIMATE_RUN_ESTIMATE_H

#include "base/string_list.h"
#include "estimate/cost/cost.h"

typedef HR_ARRAY(const char *) hr_source_words;

/* Zero whatever is not wanted. The strings stay the caller's. */
typedef struct {
    hr_source_words files; /* Fortran and C in any order, folders, compile_commands.json */
    hr_source_words include_folders; /* as after -I */
    hr_source_words macros;          /* as after -D */
    hr_source_words flags;           /* further words for the compilers */
    hr_source_words settings;        /* NAME=VALUE, for what the source leaves open */
    /* Else the main program or, where there is none, each routine that no other calls. */
    const char *routine;
    const char *c_compiler, *fortran_compiler; /* else gcc and gfortran */
    const char *isa; /* one of hr_isa_names, for a build that vectorises all it can; else -O2 */
} hr_source_request;

typedef struct {
    hr_code code;
    HR_ARRAY(hr_source_setting) settings;
    hr_cost cost;
    hr_strings notes;       /* of what a folder or a list has, and is not used */
    char *compiler_message; /* on a source that does not compile; else NULL */
} hr_source_estimate;

/* Reads NAME=VALUE, or NAME=EXTENT,EXTENT for an array. */
bool hr_source_setting_parse(const char *text, hr_source_setting *setting, hr_error *error);

/* Free the estimate even on failure. It points to the machines and to the request's strings. */
bool hr_source_estimate_create(const hr_source_request *request, const hr_machine *machines,
                               size_t machine_count, hr_source_estimate *estimate, hr_error *error);
void hr_source_estimate_free(hr_source_estimate *estimate);

/* The time of one run on one core of each machine, in `times_s`: NAN for a machine that has neither
 * unit times nor roofs. The sources are compiled once. `*guesses` counts what had to be guessed. */
bool hr_source_times(const hr_source_request *request, const hr_machine *machines,
                     size_t machine_count, double *times_s, size_t *guesses, hr_error *error);

#endif
