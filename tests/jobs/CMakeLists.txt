add_executable(jobs_tests new_scheme_test.cpp)
target_link_libraries(jobs_tests PRIVATE jobs test_support)
target_compile_options(jobs_tests PRIVATE -O0)
add_test(NAME jobs COMMAND jobs_tests)
