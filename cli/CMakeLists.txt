pqsign_layer(commands
  command_line.cpp console.cpp log.cpp options.cpp parser.cpp process.cpp summary.cpp
  commands/bench.cpp commands/completions.cpp commands/devices.cpp commands/inspect.cpp commands/kem.cpp
  commands/keygen.cpp commands/prove.cpp commands/pubkey.cpp commands/selftest.cpp commands/sign.cpp commands/verify.cpp)
target_link_libraries(commands PUBLIC jobs schemes PRIVATE CLI11::CLI11)
target_include_directories(commands SYSTEM PRIVATE ${SPDLOG_HEADERS})
target_compile_definitions(commands PRIVATE PQSIGN_VERSION="${PROJECT_VERSION}" SPDLOG_FMT_EXTERNAL)

# Each of these files would otherwise compile fmt again.
set_target_properties(commands PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(pqsign main.cpp)
target_link_libraries(pqsign PRIVATE commands)
