# The tuned loops, compiled once for each instruction set and precision.
