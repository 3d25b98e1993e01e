"""Collectives on Python objects and on arrays, through mpi4py."""

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
values = np.arange(10_000.0) * (world.rank + 1)
for step in range(world.bcast(2000)):
    values = np.sin(values) + world.rank
    world.Allreduce(MPI.IN_PLACE, values)
totals = world.gather(values.sum())
if world.rank == 0:
    print(totals)
