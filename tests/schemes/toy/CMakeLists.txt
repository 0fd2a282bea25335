pqsign_scheme(toy SOURCES portable.cpp)
