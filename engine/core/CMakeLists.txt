pqsign_layer(core algorithm.cpp batch.cpp cache.cpp digest.cpp key.cpp known_answer.cpp memo.cpp merkle.cpp message.cpp
  random.cpp secret.cpp signature.cpp keccak/lane_hasher.cpp keccak/parallel_hash.cpp keccak/sponge.cpp
  sha2/batch_hasher.cpp)
pqsign_kernels(core keccak/avx2.cpp keccak/avx512.cpp sha2/avx2.cpp sha2/avx512.cpp gpu/cuda_stream.cu)
target_compile_options(core PRIVATE $<$<CONFIG:Sanitized>:-O1>)  # such a build optimises only what computes
target_link_libraries(core PUBLIC OpenSSL::Crypto Threads::Threads)
if(PQSIGN_CUDA)
  target_compile_definitions(core PUBLIC PQSIGN_CUDA)
endif()

# Small files spend their time in the standard headers, so they are compiled as one. StackWiper must be a real call.
set_target_properties(core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(secret.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
