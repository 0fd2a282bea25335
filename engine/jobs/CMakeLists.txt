# The files of each group are compiled as one, since each would otherwise compile fmt again.
set(run run/job.cpp run/ledger.cpp run/mode.cpp run/output_kind.cpp run/plan.cpp run/verdicts.cpp)
set(envelopes files/cms_envelope.cpp files/file_check.cpp files/file_envelope.cpp files/ssh_envelope.cpp
  streams/jws_envelope.cpp)
set(files files/file_list.cpp files/file_reader.cpp files/input_file.cpp files/raw_envelope.cpp files/sign_files.cpp
  files/signature_files.cpp files/signature_list.cpp files/signature_writer.cpp files/verify_files.cpp)
set(streams streams/record_envelope.cpp streams/record_reader.cpp streams/sign_stream.cpp streams/stream.cpp
  streams/verify_stream.cpp kem.cpp)
set(bundles bundles/dsse_signing.cpp bundles/release.cpp bundles/sign_bundle.cpp bundles/verify_release.cpp)
set(seals seals/history.cpp seals/log_tree.cpp seals/proofs.cpp seals/seal.cpp seals/seal_log.cpp seals/verify_seal.cpp)
set(tools bench.cpp device_survey.cpp inspect.cpp inspect_envelopes.cpp keygen.cpp)

pqsign_layer(jobs)
foreach(group run envelopes files streams bundles seals tools)
  target_sources(jobs PRIVATE ${${group}})
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(jobs PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_link_libraries(jobs PUBLIC keys PRIVATE nlohmann_json::nlohmann_json)
