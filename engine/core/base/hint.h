// The next step after an error.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace pqsign {

// What a front end calls an option, given the command line's name for it, such as "--force" or "-o".
using Spelling = std::function<std::string(std::string_view option)>;

// Its text refers to an option by the command line's name in braces: "replace the file with {--force}".
class Hint {
 public:
  Hint() = default;
  Hint(const char* text) : text_(text) {}
  Hint(std::string text) : text_(std::move(text)) {}

  bool empty() const { return text_.empty(); }
  std::string spelled(const Spelling& spelling) const;

  bool operator==(const Hint&) const = default;

 private:
  std::string text_;
};

}  // namespace pqsign
