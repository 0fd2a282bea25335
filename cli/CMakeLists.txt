pqsign_layer(commands
  command_line.cpp completions.cpp hints.cpp
  bench.cpp devices.cpp inspect.cpp kem.cpp keygen.cpp pubkey.cpp sign.cpp verify.cpp
  job.cpp release.cpp sign_bundle.cpp sign_files.cpp sign_records.cpp signers.cpp verify_files.cpp
  verify_records.cpp verify_release.cpp
  file.cpp file_hasher.cpp file_list.cpp guard.cpp keyring.cpp line_reader.cpp log.cpp mode.cpp output.cpp process.cpp
  signature_list.cpp signature_store.cpp sources.cpp tree.cpp)
target_link_libraries(commands PUBLIC engine formats PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_include_directories(commands SYSTEM PRIVATE ${SPDLOG_HEADERS})
target_compile_definitions(commands PRIVATE PQSIGN_VERSION="${PROJECT_VERSION}" SPDLOG_FMT_EXTERNAL)

# Each of these files would otherwise compile fmt again.
set_target_properties(commands PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(pqsign main.cpp)
target_link_libraries(pqsign PRIVATE commands)
