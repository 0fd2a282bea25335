pqsign_scheme(ed25519 SOURCES portable.cpp)
