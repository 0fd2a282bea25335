add_executable(pqsign
  main.cpp command_line.cpp completions.cpp
  bench.cpp devices.cpp inspect.cpp keygen.cpp sign.cpp verify.cpp
  job.cpp release.cpp sign_bundle.cpp sign_files.cpp sign_records.cpp verify_files.cpp verify_records.cpp
  verify_release.cpp
  file.cpp file_hasher.cpp file_list.cpp guard.cpp keyring.cpp line_reader.cpp log.cpp mode.cpp output.cpp process.cpp
  signature_list.cpp signature_store.cpp sources.cpp tree.cpp)
target_link_libraries(pqsign PRIVATE formats CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS PQSIGN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(log.cpp PROPERTIES COMPILE_DEFINITIONS SPDLOG_FMT_EXTERNAL)
target_include_directories(pqsign SYSTEM PRIVATE ${SPDLOG_HEADERS})

# Each of these files would otherwise compile fmt again.
set_target_properties(pqsign PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 9)
set_source_files_properties(command_line.cpp log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
