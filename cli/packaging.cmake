# cmake --install, and CPack's .deb and .tar.gz.
install(TARGETS pqsign)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY examples TYPE DOC USE_SOURCE_PERMISSIONS)

# simdjson has no static library in Debian, and another soname in each release, so its shared one travels with us.
install(IMPORTED_RUNTIME_ARTIFACTS simdjson::simdjson LIBRARY DESTINATION lib/pqsign)
# Without the second property, CMake pads the built program's path with empty entries, which mean the working directory.
set_target_properties(pqsign PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/pqsign" BUILD_WITH_INSTALL_RPATH ON)

foreach(place bash:bash-completion/completions/pqsign zsh:zsh/vendor-completions/_pqsign
    fish:fish/vendor_completions.d/pqsign.fish)
  string(REPLACE ":" ";" place ${place})
  list(GET place 0 shell)
  list(GET place 1 path)
  cmake_path(GET path PARENT_PATH directory)
  cmake_path(GET path FILENAME name)
  add_custom_command(OUTPUT completions.${shell} COMMAND pqsign completions ${shell} > completions.${shell} DEPENDS pqsign)
  list(APPEND completions completions.${shell})
  install(FILES ${PROJECT_BINARY_DIR}/completions.${shell} DESTINATION ${CMAKE_INSTALL_DATADIR}/${directory} RENAME ${name})
endforeach()
add_custom_target(completions ALL DEPENDS ${completions})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The pqsign project")
set(CPACK_PACKAGE_DESCRIPTION "pqsign signs and verifies files and record streams with ML-DSA or Falcon, on SIMD cores or a GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
