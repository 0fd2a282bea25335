pqsign_layer(keys key_files.cpp keyring.cpp passphrase.cpp policy.cpp revocations.cpp signer.cpp signer_search.cpp sources.cpp)
target_link_libraries(keys PUBLIC device io)
set_target_properties(keys PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
