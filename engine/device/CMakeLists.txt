pqsign_layer(device batcher.cpp benchmark.cpp devices.cpp host_array.cpp kem_batcher.cpp key_derivation.cpp
  message_hasher.cpp parallel_digest.cpp prepared_batch.cpp self_test.cpp cpu/cores.cpp cpu/cpu.cpp
  gpu/stream_backend.cpp)
target_link_libraries(device PUBLIC core)
set_target_properties(device PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# An object of its own, so that a test can link another in its place.
if(PQSIGN_CUDA)
  target_sources(device PRIVATE gpu/cuda.cu)
else()
  target_sources(device PRIVATE gpu/no_cuda.cpp)
  set_source_files_properties(gpu/no_cuda.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
