// Tells the lines that pqsign writes from each other, and from any others. A line needs no padding here.
#pragma once

#include <string_view>

namespace pqsign {

bool is_signed_record(std::string_view line);
bool is_entry_for_file(std::string_view line);  // of a list of signatures
bool is_entry_for_line(std::string_view line);
bool is_encapsulation(std::string_view line);
bool is_decapsulation(std::string_view line);

// What a job writes for an item that has failed, in place of its result.
bool is_error_record(std::string_view line);

}  // namespace pqsign
