# A format is a folder below envelopes/, and a row in envelopes/table.cpp.
file(GLOB_RECURSE envelopes CONFIGURE_DEPENDS envelopes/*.cpp)
file(GLOB certificates CONFIGURE_DEPENDS certificates/*.cpp)
pqsign_layer(formats ${envelopes} ${certificates}
  keys/der.cpp keys/der_writer.cpp keys/encryption.cpp keys/oid.cpp keys/pem.cpp keys/pem_blocks.cpp keys/pkcs8.cpp keys/private_key.cpp
  keys/private_key_check.cpp keys/public_key.cpp
  keys/der_members.cpp keys/key_list.cpp keys/key_reader.cpp keys/key_terms.cpp keys/key_text.cpp keys/not_a_key.cpp
  keys/certificate.cpp keys/helper_protocol.cpp keys/jwk.cpp keys/keyring.cpp keys/openssh.cpp
  keys/bcrypt_pbkdf.cpp keys/krl.cpp keys/openssh_private.cpp trust/allowed_signers.cpp
  lists/checksum_line.cpp lists/clear_signed.cpp lists/gpg_digest.cpp lists/list_lines.cpp lists/manifest.cpp
  lists/checksum_list_check.cpp lists/names.cpp lists/record.cpp lists/record_shapes.cpp
  reports/chart.cpp reports/description.cpp reports/report.cpp shells/completions.cpp
  stamps/authority.cpp stamps/stamp.cpp text/json_members.cpp trust/trust_file.cpp
  text/base64.cpp text/encoding.cpp text/json_writer.cpp text/nearest.cpp text/text.cpp text/time.cpp)
pqsign_kernels(formats text/avx2.cpp text/avx512.cpp)
set_property(SOURCE text/avx512.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx512vbmi)
target_link_libraries(formats PUBLIC core PRIVATE simdjson::simdjson)
target_compile_definitions(formats PUBLIC OPENSSL_NO_FILENAMES) # or OPENSSL_free() would put our paths into the packages
# A release needs no libfmt to run. A build that stays on this machine links it, and so no layer compiles fmt again.
if(this_machine_only OR CMAKE_BUILD_TYPE STREQUAL Sanitized)
  target_link_libraries(formats PUBLIC fmt::fmt)
else()
  target_link_libraries(formats PUBLIC fmt::fmt-header-only)
endif()
set_target_properties(formats PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
