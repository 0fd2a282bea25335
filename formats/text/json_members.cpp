#include "formats/text/json_members.h"

#include "formats/text/json_fields.h"

namespace pqsign {

size_t end_of_json_string(std::string_view text, size_t start) {
  for (size_t quote = start; (quote = text.find('"', quote + 1)) != npos;) {
    const size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return quote + 1;
  }
  return text.size();
}

bool JsonMembers::next() {
  const size_t start = rest_.find('"');
  if (start == npos) return false;
  const size_t name_end = end_of_json_string(rest_, start);

  size_t end = name_end;
  for (size_t depth = 0; end < rest_.size();) {
    const char c = rest_[end];
    if (depth == 0 && (c == ',' || c == '}')) break;
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    end = c == '"' ? end_of_json_string(rest_, end) : end + 1;
  }

  const std::string_view quoted = rest_.substr(start, name_end - start);
  name_ = quoted.substr(1, quoted.size() - 2);
  if (name_.find('\\') != npos) {
    simdjson::dom::parser parser;
    name_ = unescaped_ = std::string_view(parser.parse(quoted.data(), quoted.size()).value());
  }
  text_ = rest_.substr(0, end);
  rest_.remove_prefix(std::min(end + 1, rest_.size()));
  return true;
}

}  // namespace pqsign
