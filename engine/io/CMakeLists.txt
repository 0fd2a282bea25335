pqsign_layer(io attributes.cpp child_process.cpp file.cpp file_thread.cpp growing_output.cpp growth.cpp line_channel.cpp
  line_reader.cpp live_log.cpp gzip_reader.cpp http.cpp manifest_place.cpp object_reader.cpp output.cpp paths.cpp
  pending_file.cpp root.cpp rotated_logs.cpp terminal.cpp tree.cpp)
target_link_libraries(io PUBLIC formats PRIVATE OpenSSL::SSL ZLIB::ZLIB)
set_target_properties(io PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
