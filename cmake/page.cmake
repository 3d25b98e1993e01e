# The style and the script of the HTML pages, which become part of the library.
set(page_folder ${CMAKE_CURRENT_SOURCE_DIR}/src/output/page)
file(GLOB page_assets CONFIGURE_DEPENDS ${page_folder}/*.css ${page_folder}/*.js)
target_sources(libheadroom PRIVATE ${page_folder}/assets.S)
set_source_files_properties(${page_folder}/assets.S PROPERTIES
  INCLUDE_DIRECTORIES ${page_folder} OBJECT_DEPENDS "${page_assets}")
