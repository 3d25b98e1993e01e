/* What a workflow leaves to other files. Their paths are relative to its own. */
#ifndef HR_MAP_RUN_WORKFLOW_COSTS_H
#define HR_MAP_RUN_WORKFLOW_COSTS_H

#include "map/workflow/workflow.h"

/* Adds the cores and memory of machine files, and the times that come from sources and recordings,
 * where the workflow does not state them. It notes what those times rest on. */
bool hr_workflow_complete(hr_workflow *workflow, hr_error *error);

#endif
