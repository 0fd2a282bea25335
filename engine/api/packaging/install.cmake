# What `cmake --install`, CPack's packages and the wheel hold.
set(programs pqsign)
if(TARGET pqsign-key-pkcs11)
  list(APPEND programs pqsign-key-pkcs11)
endif()
install(TARGETS ${programs})
install(DIRECTORY examples TYPE DOC USE_SOURCE_PERMISSIONS)

include(${CMAKE_CURRENT_LIST_DIR}/notices.cmake)
install(FILES README.md LICENSE ${notices} TYPE DOC)

if(SKBUILD)
  install(TARGETS ${programs} DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  install(FILES ${notices} DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT wheel)
endif()

# A shared simdjson has another soname in each release, so it travels with us.
get_target_property(simdjson_type simdjson::simdjson TYPE)
if(simdjson_type STREQUAL SHARED_LIBRARY AND NOT SKBUILD)
  install(IMPORTED_RUNTIME_ARTIFACTS simdjson::simdjson LIBRARY DESTINATION lib/pqsign)
  # Without the second property, CMake pads the built file's path with empty entries, which mean the working directory.
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/pqsign" BUILD_WITH_INSTALL_RPATH ON)
  if(TARGET library)
    file(RELATIVE_PATH from_library /${CMAKE_INSTALL_LIBDIR} /lib/pqsign)
    set_target_properties(library PROPERTIES INSTALL_RPATH "$ORIGIN/${from_library}" BUILD_WITH_INSTALL_RPATH ON)
  endif()
endif()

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
set(CPACK_PACKAGE_DESCRIPTION "pqsign signs and verifies files and record streams with post-quantum signatures, on SIMD cores or a GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
