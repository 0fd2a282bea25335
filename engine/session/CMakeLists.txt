pqsign_layer(session helper_batch.cpp session.cpp signer.cpp signer_search.cpp verifier.cpp)
target_link_libraries(session PUBLIC trust)
set_target_properties(session PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
