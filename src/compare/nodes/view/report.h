#ifndef HR_COMPARE_NODES_VIEW_REPORT_H
#define HR_COMPARE_NODES_VIEW_REPORT_H

#include "compare/nodes/nodes.h"

#include <stdio.h>

/* `limit` is that of hr_rating_pair_passes(), or NAN if none is given. */
void hr_nodes_write_text(FILE *out, hr_rating_pairs pairs, double limit);
void hr_nodes_write_json(FILE *out, hr_rating_pairs pairs, double limit);
void hr_nodes_write_csv(FILE *out, hr_rating_pairs pairs, double limit);

#endif
