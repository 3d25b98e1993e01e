# What `headroom` loads only when it is needed, so that it starts without these libraries. The
# modules call back into the command.
set_target_properties(headroom PROPERTIES ENABLE_EXPORTS ON)

hr_mpi_targets(headroom-crew MODULE SOURCES src/profile/parallel/run/crew/mpi_crew.c)

pkg_check_modules(OTF2 IMPORTED_TARGET otf2)
if(OTF2_FOUND)
  file(GLOB otf2_sources CONFIGURE_DEPENDS src/profile/view/otf2/*.c)
  add_library(headroom-otf2 MODULE ${otf2_sources})
  target_link_libraries(headroom-otf2 PRIVATE hr_options PkgConfig::OTF2 m)
  add_dependencies(headroom headroom-otf2)
endif()

pkg_check_modules(CGRAPH IMPORTED_TARGET libcgraph)
if(CGRAPH_FOUND)
  add_library(headroom-cgraph MODULE src/map/files/cgraph/labels.c src/map/files/cgraph/tasks_dot.c)
  target_link_libraries(headroom-cgraph PRIVATE hr_options PkgConfig::CGRAPH)
  add_dependencies(headroom headroom-cgraph)
endif()

# Scotch, for `headroom map` on a recording.
find_path(SCOTCH_INCLUDE_DIR scotch.h PATH_SUFFIXES scotch)
find_library(SCOTCH_LIBRARY scotch)
find_library(SCOTCHERR_LIBRARY scotcherr)
if(SCOTCH_INCLUDE_DIR AND SCOTCH_LIBRARY AND SCOTCHERR_LIBRARY)
  add_library(headroom-scotch MODULE src/map/run/scotch/cut.c)
  target_include_directories(headroom-scotch SYSTEM PRIVATE ${SCOTCH_INCLUDE_DIR})
  target_link_libraries(headroom-scotch PRIVATE hr_options ${SCOTCH_LIBRARY} ${SCOTCHERR_LIBRARY})
  add_dependencies(headroom headroom-scotch)
endif()
