# The library that is preloaded to time OpenMP's constructs. It needs no OpenMP to build.
file(GLOB openmp_sources CONFIGURE_DEPENDS src/wrap/openmp/*.c)
set(openmp_versions ${PROJECT_SOURCE_DIR}/src/wrap/openmp/versions.map)
add_library(headroom-openmp MODULE ${openmp_sources})
target_link_libraries(headroom-openmp PRIVATE headroom-events)
target_link_options(headroom-openmp PRIVATE LINKER:--version-script=${openmp_versions})
set_target_properties(headroom-openmp PROPERTIES LINK_DEPENDS ${openmp_versions})
add_dependencies(headroom headroom-openmp)
