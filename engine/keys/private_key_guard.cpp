#include "engine/keys/private_key_guard.h"

#include "engine/core/base/error.h"
#include "engine/core/base/secret.h"
#include "formats/keys/private_key_check.h"

namespace pqsign {

void refuse_private_key(ByteView text, const std::string& name) {
  if (!holds_private_key(text.first(std::min(text.size(), private_key_search_size)))) return;
  throw RefusedError(name + " holds a private key, which this job would give away", "check which file was meant");
}

void refuse_private_key_in(std::span<const std::string_view> first_lines) {
  SecretBytes start;
  for (const std::string_view line : first_lines) {
    if (start.size() > private_key_search_size) break;
    append(start, as_bytes(line.substr(0, private_key_search_size)));
    start.push_back('\n');
  }
  if (!start.empty()) refuse_private_key(start, "the input");
}

bool is_private_key_as_word(std::string_view word) {
  return word.size() >= shortest_private_key && quotes_private_key(word);
}

void refuse_private_key_as_word(std::string_view word) {
  if (!is_private_key_as_word(word)) return;
  throw RequestError("a private key's own text was given, where it could be seen",
                     "put it in a variable, and give env:NAME");
}

}  // namespace pqsign
