file(GLOB each_command CONFIGURE_DEPENDS commands/*.cpp)
pqsign_layer(commands ${each_command}
  command_line.cpp console.cpp help.cpp job_action.cpp log.cpp parser.cpp process.cpp summary.cpp verdict_printer.cpp
  ssh_keygen/arguments.cpp ssh_keygen/ssh_keygen.cpp)
target_link_libraries(commands PUBLIC jobs schemes)
target_include_directories(commands SYSTEM PRIVATE ${SPDLOG_HEADERS})
target_compile_definitions(commands PRIVATE PQSIGN_VERSION="${PROJECT_VERSION}" SPDLOG_FMT_EXTERNAL)
# Each of these files would otherwise compile fmt again.
set_target_properties(commands PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(pqsign main.cpp)
target_link_libraries(pqsign PRIVATE commands)

add_executable(pqsign-ssh-keygen ssh_keygen/launcher.cpp)
add_dependencies(pqsign pqsign-ssh-keygen)
