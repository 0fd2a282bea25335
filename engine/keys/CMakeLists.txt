pqsign_layer(keys issuers.cpp key_files.cpp passphrase.cpp private_keys.cpp revocations.cpp
  signature_check.cpp sources.cpp transferable_keys.cpp private_key_guard.cpp helpers/key_helper.cpp)
target_link_libraries(keys PUBLIC device io)
set_target_properties(keys PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(PQSIGN_PKCS11)
  add_subdirectory(pkcs11)
endif()
