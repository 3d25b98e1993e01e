# The library that is preloaded to time OpenMP's constructs. It needs no OpenMP to build.
file(GLOB openmp_sources CONFIGURE_DEPENDS src/wrap/openmp/*.c src/wrap/openmp/*.S)
set(openmp_versions ${PROJECT_SOURCE_DIR}/src/wrap/openmp/versions.map)
add_library(headroom-openmp MODULE ${openmp_sources})
target_link_libraries(headroom-openmp PRIVATE hr_wrap_base headroom-events)
target_link_options(headroom-openmp PRIVATE LINKER:--version-script=${openmp_versions})
set_target_properties(headroom-openmp PROPERTIES LINK_DEPENDS ${openmp_versions})
if(HR_PROCESSOR STREQUAL x86_64)
  target_compile_options(headroom-openmp PRIVATE -mprfchw)
endif()
add_dependencies(headroom headroom-openmp)

# The one that `tune --live` preloads in its place.
file(GLOB tuner_sources CONFIGURE_DEPENDS src/wrap/tune/*.c)
add_library(headroom-tune MODULE ${tuner_sources} src/wrap/openmp/gomp_runtime.c
  src/wrap/libraries.c src/wrap/loads.c src/wrap/memory.c)
target_link_libraries(headroom-tune PRIVATE hr_wrap_options Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(headroom-tune PRIVATE ${zydis_name})
target_link_options(headroom-tune PRIVATE LINKER:-z,defs,--version-script=${openmp_versions})
set_target_properties(headroom-tune PROPERTIES LINK_DEPENDS ${openmp_versions})
add_dependencies(headroom headroom-tune)
