/* Quantities of any size, to three figures, for tables and axes. NAN is a dash. */
#ifndef HR_OUTPUT_QUANTITY_H
#define HR_OUTPUT_QUANTITY_H

#include "base/words.h"

hr_word hr_quantity(double value, const char *unit); /* 3.20 GB, 850 ns, 1.20 M */
hr_word hr_quantity_plain(double value);             /* 0.0625, 12.5, 2300 */
hr_word hr_quantity_count(double count);             /* 12, 9999, 10.0 k */
hr_word hr_quantity_seconds(double time_s);          /* 12.0 ms, 3600 s */
hr_word hr_quantity_bytes(double bytes);             /* 12 B, 3.20 GB */
hr_word hr_quantity_bandwidth(double bytes_per_s);   /* 12.0 GB/s */
hr_word hr_quantity_size(double bytes);              /* 48 KiB */
hr_word hr_quantity_share(double fraction);          /* 52.1%, <0.1% */

#endif
