pqsign_layer(trust candidates.cpp chains.cpp judge.cpp policy.cpp provider.cpp trust_sources.cpp)
target_link_libraries(trust PUBLIC keys)
set_target_properties(trust PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
