# Libraries that wrap MPI and OpenMP as ordinary code in the measured program.
add_library(hr_wrap_options INTERFACE)
target_link_libraries(hr_wrap_options INTERFACE hr_options)
target_compile_options(hr_wrap_options INTERFACE
  $<$<COMPILE_LANGUAGE:C>:-O2 -fvisibility=hidden -fno-sanitize=all -fno-strict-aliasing>)
target_link_options(hr_wrap_options INTERFACE -fno-sanitize=all LINKER:-z,nodelete)

# The writer of events. Those that link it find it beside themselves.
add_library(headroom-events SHARED src/wrap/stream.c src/wrap/journal.c)
target_link_libraries(headroom-events PUBLIC hr_wrap_options)
target_link_options(headroom-events INTERFACE "LINKER:-rpath,$ORIGIN")
add_dependencies(headroom headroom-events)
