/* Which columns of a table of bodies hold the mass, the position and the velocity. */
#ifndef HR_BENCH_FILES_BODIES_COLUMNS_H
#define HR_BENCH_FILES_BODIES_COLUMNS_H

#include "base/files/text_table.h"

enum {
    HR_BODY_MASS,
    HR_BODY_X,
    HR_BODY_Y,
    HR_BODY_Z,
    HR_BODY_VX,
    HR_BODY_VY,
    HR_BODY_VZ,
    HR_BODY_VALUES
};

extern const hr_roles hr_body_roles;
extern const hr_table_format hr_bodies_format;

/* Gives the columns their roles and units and the table its decimal mark, from the option, the
 * headings and the first rows. The table stays where it is. */
bool hr_bodies_columns_find(hr_text_table *table, const char *option, hr_input_columns *columns);

/* An unused column with a name such as "step", which must be the same in every row. */
size_t hr_bodies_moment_column(const hr_input_columns *columns);

#endif
