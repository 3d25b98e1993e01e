# The library that is loaded into the measured program.
