add_library(formats STATIC
  bundle.cpp chart.cpp keys.cpp manifest.cpp names.cpp pem.cpp pkcs8.cpp record.cpp report.cpp signature_file.cpp
  text.cpp)
target_link_libraries(formats PUBLIC engine fmt::fmt-header-only PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson)
set_target_properties(formats PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
