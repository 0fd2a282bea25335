# Defines a scheme's target from the current folder. Its SOURCES are small, and compiled as one; for its KERNELS, see
# pqsign_kernels(). It sees no other scheme but its PARTS.
function(pqsign_scheme name)
  cmake_parse_arguments(PARSE_ARGV 1 scheme "" "" "SOURCES;KERNELS;PARTS")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  if(PQSIGN_SCHEMES_FROM AND folder MATCHES ^engine/ AND NOT name IN_LIST PQSIGN_SCHEMES_HERE)
    add_library(${name} STATIC IMPORTED GLOBAL)
    set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${PQSIGN_SCHEMES_FROM}/${folder}/lib${name}.a)
    pqsign_show_headers(${name} INTERFACE .)
    target_link_libraries(${name} INTERFACE core ${scheme_PARTS})
    return()
  endif()
  pqsign_layer(${name} ${scheme_SOURCES})
  pqsign_kernels(${name} ${scheme_KERNELS})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Sanitized>:-O1>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name} PUBLIC core ${scheme_PARTS})
endfunction()

set(schemes composite ed25519 falcon mldsa mlkem slhdsa)
foreach(scheme ${schemes})
  add_subdirectory(${scheme})
endforeach()

# The layers above see the table, and no scheme.
add_library(schemes STATIC table.cpp)
pqsign_show_headers(schemes PUBLIC table.h)
target_link_libraries(schemes PUBLIC core PRIVATE ${schemes})
set_target_properties(schemes PROPERTIES PQSIGN_SCHEMES "${schemes}")
