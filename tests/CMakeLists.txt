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
