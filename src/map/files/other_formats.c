/* Formats of task graphs that are known by their first lines, and are not read. */
#include "map/files/tasks_file.h"

#include <regex.h>
#include <stdlib.h>

enum { HEAD_BYTES = 4096 };

static const char CONVERT[] = "convert it to DOT, WfCommons' JSON, or the JSON of `map --help`";
static const char FROM_NEXTFLOW[] = "`nextflow run -with-dag dag.dot` writes DOT";
static const char FROM_SNAKEMAKE[] = "`snakemake --dag` prints DOT";

/* The first that matches counts. */
static const struct {
    const char *pattern, *name, *remedy;
} formats[] = {
    {"<adag[ >\r\n]", "a Pegasus DAX", "`pegasus-graphviz` writes it as DOT"},
    {"^pegasus: ", "a Pegasus workflow in YAML", "`pegasus-graphviz` writes it as DOT"},
    {"<graphml[ >\r\n]", "GraphML", "Graphviz's `graphml2gv` writes it as DOT"},
    {"^ *(flowchart|graph) (TB|TD|LR|RL|BT);?\r?$", "a Mermaid chart", FROM_NEXTFLOW},
    {"^ *<(\\?xml|!DOCTYPE|html|svg)", "XML or a web page", CONVERT},
    {"^NODE_COUNT ", "DAGGEN's own format", "`daggen --dot` writes DOT"},
    {"^@(HYPERPERIOD|TASK_GRAPH) ", "a TGFF graph", CONVERT},
    {"cwlVersion\"? *:", "a CWL workflow", "`cwltool --print-dot` prints DOT"},
    {"\"a_galaxy_workflow\"", "a Galaxy workflow", CONVERT},
    {"^(rule|checkpoint) [A-Za-z0-9_]+ *:", "a Snakefile", FROM_SNAKEMAKE},
    {"^version [0-9.]+\r?$", "a WDL workflow", "`womtool graph` prints DOT"},
    {"^(nextflow\\.enable|#!/usr/bin/env nextflow|process [A-Za-z0-9_]+ *\\{)", "a Nextflow script",
     FROM_NEXTFLOW},
    {"^task_id\thash", "a Nextflow trace, which has no dependencies", FROM_NEXTFLOW},
    {"^(JOB|Job) +[^ ]+ +[^ ]+", "an HTCondor DAGMan file", "its DOT command writes DOT"},
    {"^[ \t]*[0-9]+[ \t\r]*\n[ \t]*0[ \t]+0[ \t]+0", "a Standard Task Graph (STG)", CONVERT},
};

static bool matches(const char *text, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

void hr_tasks_format_name(const char *text, const char *end, const hr_workflow *workflow,
                          hr_error *error)
{
    char *head =
        hr_string_format("%.*s", end - text < HEAD_BYTES ? (int)(end - text) : HEAD_BYTES, text);
    size_t i = matches(head, "^[ \t]*(strict +)?digraph") ? HR_LENGTH(formats) : 0;
    while (i < HR_LENGTH(formats) && !matches(head, formats[i].pattern))
        i++;
    if (i < HR_LENGTH(formats))
        hr_workflow_error_set(workflow, 0, error, "this is %s, which `map` does not read; %s",
                              formats[i].name, formats[i].remedy);
    free(head);
}
