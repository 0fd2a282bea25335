find_package(PkgConfig REQUIRED)
pkg_check_modules(P11_KIT REQUIRED IMPORTED_TARGET GLOBAL p11-kit-1)

add_executable(pqsign-key-pkcs11 main.cpp session.cpp token_key.cpp uri.cpp)
pqsign_show_headers(pqsign-key-pkcs11 PRIVATE .)
target_link_libraries(pqsign-key-pkcs11 PRIVATE io PkgConfig::P11_KIT)
set_target_properties(pqsign-key-pkcs11 PROPERTIES UNITY_BUILD ON)
