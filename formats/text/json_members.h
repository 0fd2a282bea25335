// The members of a JSON object, as they were written.
#pragma once

#include <string>
#include <string_view>

namespace pqsign {

// Takes the members of an object one by one. A parser must have accepted its text.
class JsonMembers {
 public:
  explicit JsonMembers(std::string_view object) : rest_(object.substr(object.find('{') + 1)) {}

  // False after the last.
  bool next();

  std::string_view name() const { return name_; }  // without its escapes
  std::string_view text() const { return text_; }  // its name and its value, byte for byte

 private:
  std::string_view rest_;
  std::string_view text_;
  std::string_view name_;
  std::string unescaped_;
};

// Just after the quote that ends the JSON string that begins at `start`.
size_t end_of_json_string(std::string_view text, size_t start);

}  // namespace pqsign
