/* What workflow systems say of a task in the attributes that draw it. */
#ifndef HR_MAP_FILES_CGRAPH_LABELS_H
#define HR_MAP_FILES_CGRAPH_LABELS_H

#include "map/workflow/workflow.h"

#include <cgraph.h>

/* Empty if it is not given. */
static inline const char *attribute(void *object, const char *name)
{
    const char *value = agget(object, (char *)name);
    return value ? value : "";
}

/* Gives the task its label as one line. The first line, which is Snakemake's rule or Nextflow's
 * process, becomes its kind unless it has one. */
void hr_dot_label_read(Agnode_t *node, hr_workflow *workflow, hr_workflow_entry *task);

/* Whether it is drawn as Nextflow draws a channel's end or an operator, and has no cost. */
bool hr_dot_is_junction(Agnode_t *node);

#endif
