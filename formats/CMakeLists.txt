add_library(formats STATIC
  bundle.cpp chart.cpp keys.cpp manifest.cpp names.cpp pem.cpp record.cpp report.cpp signature_file.cpp text.cpp)
target_link_libraries(formats PUBLIC engine fmt::fmt-header-only PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson)
