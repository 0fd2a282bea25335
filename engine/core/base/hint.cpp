#include "engine/core/base/hint.h"

namespace pqsign {

std::string Hint::spelled(const Spelling& spelling) const {
  std::string words;
  std::string_view rest = text_;
  for (;;) {
    const size_t open = rest.find("{-");
    const size_t close = rest.find('}', open);
    if (close == std::string_view::npos) return words.append(rest);
    words.append(rest.substr(0, open)).append(spelling(rest.substr(open + 1, close - open - 1)));
    rest.remove_prefix(close + 1);
  }
}

}  // namespace pqsign
