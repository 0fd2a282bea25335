find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(test_support STATIC support/backends.cpp support/emulator.cpp support/vectors.cpp support/workload.cpp)
target_link_libraries(test_support PUBLIC engine GTest::gtest_main PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PRIVATE DEFAULT_VECTORS="${PROJECT_SOURCE_DIR}/../shared/vectors")
# The emulated kernels keep their range assertions in every build.
set_source_files_properties(support/backends.cpp PROPERTIES COMPILE_OPTIONS "-UNDEBUG;-O1")

file(GLOB engine_tests CONFIGURE_DEPENDS engine/*.cpp)
add_executable(engine_tests ${engine_tests})
target_link_libraries(engine_tests PRIVATE test_support)
add_test(NAME engine COMMAND engine_tests --gtest_brief=1)

# Benchmarks of rival techniques. They are built, never run, by the tests.
if(avx2_flags)
  foreach(isa avx2 avx512)
    add_executable(techniques_${isa} bench/cpu_techniques.cpp)
    target_compile_options(techniques_${isa} PRIVATE ${${isa}_flags})
    target_link_libraries(techniques_${isa} PRIVATE test_support)
  endforeach()
  target_compile_options(techniques_avx512 PRIVATE -mavx512ifma)
endif()
if(PQSIGN_CUDA)
  add_executable(techniques_cuda bench/gpu_techniques.cu)
  set_target_properties(techniques_cuda PROPERTIES CUDA_ARCHITECTURES 90)
  target_link_libraries(techniques_cuda PRIVATE test_support)
endif()
