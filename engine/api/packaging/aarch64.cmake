# For any Linux on aarch64: one static program, from Debian's cross compiler. toolchain.sh installs what this names.
set(tools /opt/pqsign-toolchain/aarch64)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
set(CMAKE_PREFIX_PATH ${tools})
set(CMAKE_SKIP_RPATH ON)
set(OPENSSL_CRYPTO_LIBRARY /usr/lib/aarch64-linux-gnu/libcrypto.a CACHE FILEPATH "")
set(OPENSSL_SSL_LIBRARY /usr/lib/aarch64-linux-gnu/libssl.a CACHE FILEPATH "")
set(ZLIB_LIBRARY /usr/lib/aarch64-linux-gnu/libz.a CACHE FILEPATH "")
set(fmt_DIR /usr/lib/x86_64-linux-gnu/cmake/fmt CACHE PATH "")  # only its headers are used
set(PQSIGN_LICENCES ${tools}/licences CACHE PATH "")
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
