add_library(engine STATIC
  algorithm.cpp batcher.cpp benchmark.cpp devices.cpp digest.cpp ed25519.cpp key.cpp message.cpp prepared_batch.cpp
  random.cpp secret.cpp self_test.cpp signature.cpp
  cpu/cores.cpp cpu/cpu.cpp cpu/portable.cpp
  falcon/checks.cpp falcon/points.cpp falcon/portable.cpp
  keccak/lane_hasher.cpp keccak/sponge.cpp
  mldsa/polynomial.cpp mldsa/portable.cpp
  mlkem/batcher.cpp mlkem/key_checks.cpp mlkem/known_answer.cpp mlkem/polynomial.cpp mlkem/portable.cpp)
target_link_libraries(engine PUBLIC OpenSSL::Crypto Threads::Threads)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  # g++ 12 mistakes the undefined vectors in its own AVX-512 header for uninitialised ones.
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512vl -Wno-uninitialized
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  foreach(isa avx2 avx512)
    target_sources(engine PRIVATE cpu/${isa}.cpp falcon/${isa}.cpp mlkem/${isa}.cpp)
    set_source_files_properties(cpu/${isa}.cpp falcon/${isa}.cpp mlkem/${isa}.cpp PROPERTIES COMPILE_OPTIONS "${${isa}_flags}")
    set(${isa}_flags ${${isa}_flags} PARENT_SCOPE)
  endforeach()
  target_sources(engine PRIVATE mldsa/simd/seeds.cpp)
endif()

if(PQSIGN_CUDA)
  target_sources(engine PRIVATE gpu/cuda.cu gpu/cuda_stream.cu falcon/cuda.cu mldsa/cuda.cu mlkem/cuda.cu)
else()
  target_sources(engine PRIVATE gpu/no_cuda.cpp)
endif()
