pqsign_scheme(composite SOURCES composite.cpp PARTS ed25519 mldsa)
