set(batches schemes/table.cpp device/batcher.cpp device/benchmark.cpp device/devices.cpp core/digest.cpp schemes/ed25519/ed25519.cpp device/key.cpp device/message.cpp
  device/prepared_batch.cpp core/random.cpp device/self_test.cpp schemes/signature.cpp device/cpu/cores.cpp device/cpu/cpu.cpp device/kem_batcher.cpp
  schemes/mlkem/known_answer.cpp)
set(scalar device/cpu/portable.cpp schemes/falcon/checks.cpp schemes/falcon/points.cpp core/keccak/lane_hasher.cpp core/keccak/sponge.cpp
  schemes/mldsa/polynomial.cpp schemes/mldsa/portable.cpp schemes/mlkem/key_checks.cpp schemes/mlkem/polynomial.cpp schemes/mlkem/portable.cpp)
set(large schemes/falcon/portable.cpp)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  # g++ 12 mistakes the undefined vectors in its own AVX-512 header for uninitialised ones.
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512vl -Wno-uninitialized
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  foreach(isa avx2 avx512)
    set(sources device/cpu/${isa}.cpp schemes/falcon/${isa}.cpp schemes/mlkem/${isa}.cpp)
    list(APPEND large ${sources})
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${${isa}_flags}")
    set(${isa}_flags ${${isa}_flags} PARENT_SCOPE)
  endforeach()
  list(APPEND scalar schemes/mldsa/simd/seeds.cpp)
endif()

set_source_files_properties(schemes/falcon/portable.cpp schemes/falcon/avx2.cpp schemes/falcon/avx512.cpp
  PROPERTIES COMPILE_DEFINITIONS $<$<CONFIG:Sanitized>:PQSIGN_ROLLED>)

# Small files spend their time in the standard headers, so each group of them is compiled as one.
add_library(engine STATIC ${batches} core/secret.cpp)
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
  target_sources(engine PRIVATE device/gpu/cuda.cu core/gpu/cuda_stream.cu schemes/falcon/cuda.cu schemes/mldsa/cuda.cu schemes/mlkem/cuda.cu)
else()
  target_sources(engine PRIVATE device/gpu/no_cuda.cpp)
endif()
