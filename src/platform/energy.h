/* The energy that a whole host uses, where the system lets this user read it. */
#ifndef HR_PLATFORM_ENERGY_H
#define HR_PLATFORM_ENERGY_H

/* Each is NAN where it is not shown. */
typedef struct {
    double node_j;      /* at the node's supply, from Cray's counters */
    double processor_j; /* of its processors and their memory, from RAPL */
} hr_energy;

typedef struct hr_energy_meter hr_energy_meter;

/* `root` stands before every path read, and is "" but in tests. */
hr_energy_meter *hr_energy_meter_start(const char *root);

/* RAPL's counters wrap round in minutes, so call this at least every few seconds. */
void hr_energy_meter_look(hr_energy_meter *meter);

/* What was used since the start. Frees the meter. */
hr_energy hr_energy_meter_finish(hr_energy_meter *meter);

#endif
