pqsign_layer(core
  base/hint.cpp base/memo.cpp base/random.cpp base/secret.cpp base/threads.cpp
  gpu/checksum.cpp memory/prefetch.cpp memory/uncached_copy.cpp
  hashes/digest.cpp hashes/merkle.cpp hashes/keccak/lane_hasher.cpp hashes/keccak/parallel_hash.cpp
  hashes/keccak/sponge.cpp hashes/sha2/batch_hasher.cpp hashes/sha2/lane_digests.cpp
  scheme/algorithm.cpp scheme/batch.cpp scheme/key.cpp scheme/key_cache.cpp scheme/known_answer.cpp
  scheme/message.cpp scheme/signature.cpp)
pqsign_kernels(core hashes/keccak/avx2.cpp hashes/keccak/avx512.cpp hashes/sha2/avx2.cpp hashes/sha2/avx512.cpp
  gpu/cuda_stream.cu)
target_compile_options(core PRIVATE $<$<CONFIG:Sanitized>:-O1>)  # such a build optimises only what computes
target_link_libraries(core PUBLIC OpenSSL::Crypto Threads::Threads)
if(PQSIGN_CUDA)
  target_compile_definitions(core PUBLIC PQSIGN_CUDA)
endif()

# Small files spend their time in the standard headers, so they are compiled as one. StackWiper must be a real call.
set_target_properties(core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(base/secret.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
