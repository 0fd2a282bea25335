pqsign_layer(jobs
  run/job.cpp run/ledger.cpp run/mode.cpp run/output_kind.cpp run/plan.cpp run/verdicts.cpp
  files/cms_envelope.cpp files/file_check.cpp files/file_envelope.cpp files/file_list.cpp files/file_reader.cpp
  files/input_file.cpp files/raw_envelope.cpp files/sign_files.cpp files/signature_files.cpp files/signature_list.cpp
  files/signature_writer.cpp files/ssh_envelope.cpp files/verify_files.cpp
  streams/jws_envelope.cpp streams/record_envelope.cpp streams/record_reader.cpp streams/sign_stream.cpp
  streams/stream.cpp streams/verify_stream.cpp
  bundles/dsse_signing.cpp bundles/release.cpp bundles/sign_bundle.cpp bundles/verify_release.cpp
  seals/history.cpp seals/log_tree.cpp seals/proofs.cpp seals/seal.cpp seals/seal_log.cpp seals/verify_seal.cpp
  bench.cpp device_survey.cpp inspect.cpp inspect_envelopes.cpp kem.cpp keygen.cpp)
target_link_libraries(jobs PUBLIC keys PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(jobs PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
