// What `inspect` has found, for people to read.
#pragma once

#include <string>
#include <string_view>

namespace pqsign {

// A line for each member of a JSON object. The elements of a list, and the pairs of a map, are indented below its name.
std::string description_in_lines(std::string_view object);

}  // namespace pqsign
