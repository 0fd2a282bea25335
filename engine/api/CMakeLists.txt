# A test build of the module links a catalogue of its own, in place of this one.
add_library(api_catalogue STATIC EXCLUDE_FROM_ALL c/catalogue.cpp)
pqsign_show_headers(api_catalogue PRIVATE .)
target_link_libraries(api_catalogue PRIVATE jobs schemes)

add_library(api OBJECT EXCLUDE_FROM_ALL c/batches.cpp c/boundary.cpp c/call.cpp c/certificates.cpp c/engine.cpp c/exit.cpp c/jobs.cpp
  c/key_file.cpp c/key_forms.cpp c/keys.cpp c/outcome.cpp c/request.cpp c/tokens.cpp)
pqsign_show_headers(api PUBLIC .)
target_link_libraries(api PRIVATE api_catalogue jobs)
target_compile_definitions(api PRIVATE PQSIGN_VERSION="${PROJECT_VERSION}")
set_target_properties(api PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(PQSIGN_LIBRARY)
  add_library(library SHARED)
  target_link_libraries(library PRIVATE api)
  target_include_directories(library INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c>)
  target_link_options(library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map,--no-undefined-version)
  set_target_properties(library PROPERTIES OUTPUT_NAME pqsign EXPORT_NAME pqsign SOVERSION 1 PUBLIC_HEADER c/pqsign.h
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)

  set(cmake_files ${CMAKE_INSTALL_LIBDIR}/cmake/pqsign)
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(pqsignConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
  configure_file(c/pqsign.pc.in pqsign.pc @ONLY)
  install(TARGETS library EXPORT pqsign INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT pqsign NAMESPACE pqsign:: FILE pqsignConfig.cmake DESTINATION ${cmake_files})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/pqsignConfigVersion.cmake DESTINATION ${cmake_files})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/pqsign.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

if(PQSIGN_PYTHON)
  add_subdirectory(python)
endif()
