find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
  message(WARNING "lowdown was not found: the man pages will not be built or installed")
  return()
endif()

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.md)
foreach(source ${sources})
  string(REGEX MATCH "^((.*)\\.([0-9]))\\.md$" matched ${source})
  string(TOUPPER ${CMAKE_MATCH_2} title)
  add_custom_command(OUTPUT ${CMAKE_MATCH_1} DEPENDS ${source}
    COMMAND ${LOWDOWN} -s -Tman --parse-no-metadata --out-no-smarty -M title=${title} -M section=${CMAKE_MATCH_3}
      -M "source=pqsign ${PROJECT_VERSION}" -o ${CMAKE_MATCH_1} ${CMAKE_CURRENT_SOURCE_DIR}/${source} VERBATIM)
  list(APPEND pages ${CMAKE_MATCH_1})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${CMAKE_MATCH_1} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${CMAKE_MATCH_3})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
