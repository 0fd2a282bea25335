set(batches algorithm.cpp batcher.cpp benchmark.cpp devices.cpp digest.cpp ed25519.cpp key.cpp message.cpp
  prepared_batch.cpp random.cpp self_test.cpp signature.cpp cpu/cores.cpp cpu/cpu.cpp mlkem/batcher.cpp
  mlkem/known_answer.cpp)
set(scalar cpu/portable.cpp falcon/checks.cpp falcon/points.cpp keccak/lane_hasher.cpp keccak/sponge.cpp
  mldsa/polynomial.cpp mldsa/portable.cpp mlkem/key_checks.cpp mlkem/polynomial.cpp mlkem/portable.cpp)
set(large falcon/portable.cpp)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  # g++ 12 mistakes the undefined vectors in its own AVX-512 header for uninitialised ones.
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512vl -Wno-uninitialized
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  foreach(isa avx2 avx512)
    set(sources cpu/${isa}.cpp falcon/${isa}.cpp mlkem/${isa}.cpp)
    list(APPEND large ${sources})
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${${isa}_flags}")
    set(${isa}_flags ${${isa}_flags} PARENT_SCOPE)
  endforeach()
  list(APPEND scalar mldsa/simd/seeds.cpp)
endif()

set_source_files_properties(falcon/portable.cpp falcon/avx2.cpp falcon/avx512.cpp
  PROPERTIES COMPILE_DEFINITIONS $<$<CONFIG:Sanitized>:PQSIGN_ROLLED>)

# Small files spend their time in the standard headers, so each group of them is compiled as one.
add_library(engine STATIC ${batches} secret.cpp)
set_target_properties(engine PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${batches} PROPERTIES UNITY_GROUP batches)
set_source_files_properties(${scalar} PROPERTIES UNITY_GROUP scalar)

if(PQSIGN_VALGRIND)
  target_compile_definitions(engine PRIVATE $<$<COMPILE_LANGUAGE:CXX>:PQSIGN_VALGRIND>)
  target_compile_options(engine PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-gdwarf-4;-g1>")
endif()
if(PQSIGN_SCHEMES_FROM)
  target_link_libraries(engine PUBLIC ${PQSIGN_SCHEMES_FROM})
else()
  target_sources(engine PRIVATE ${scalar} ${large})
endif()
target_link_libraries(engine PUBLIC OpenSSL::Crypto Threads::Threads)

if(PQSIGN_CUDA)
  target_sources(engine PRIVATE gpu/cuda.cu gpu/cuda_stream.cu falcon/cuda.cu mldsa/cuda.cu mlkem/cuda.cu)
else()
  target_sources(engine PRIVATE gpu/no_cuda.cpp)
endif()
