add_library(engine STATIC
  algorithm.cpp batcher.cpp devices.cpp digest.cpp ed25519.cpp key.cpp random.cpp secret.cpp self_test.cpp
  cpu/cores.cpp cpu/cpu.cpp cpu/portable.cpp
  keccak/lane_hasher.cpp keccak/sponge.cpp
  mldsa/polynomial.cpp mldsa/portable.cpp)
target_link_libraries(engine PUBLIC OpenSSL::Crypto Threads::Threads)

if(PQSIGN_CUDA)
  target_sources(engine PRIVATE gpu/cuda.cu gpu/cuda_stream.cu)
else()
  target_sources(engine PRIVATE gpu/no_cuda.cpp)
endif()
