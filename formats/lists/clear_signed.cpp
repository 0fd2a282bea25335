#include "formats/lists/clear_signed.h"

#include <algorithm>
#include <cctype>

#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr std::string_view begin_message = "-----BEGIN PGP SIGNED MESSAGE-----";
constexpr std::string_view begin_signature = "-----BEGIN PGP SIGNATURE-----";
constexpr std::string_view end_signature = "-----END PGP SIGNATURE-----";

// Base64, perhaps after the one word of a header such as "Version: ...".
bool belongs_to_signature(std::string_view line) {
  return std::ranges::all_of(line.substr(0, line.find(": ")),
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '+' || c == '/' || c == '='; });
}

}  // namespace

bool ClearSigned::occurs_in(std::string_view text) {
  for (size_t at = 0; (at = text.find(begin_message, at)) != npos; ++at) {
    const std::string_view before = text.substr(0, at);
    if (before.empty() || before.ends_with('\n') || before.ends_with('\r') || before.ends_with(utf8_mark)) return true;
  }
  return false;
}

ClearSigned::Role ClearSigned::take(std::string_view& line) {
  const std::string_view bare = trimmed(line);
  switch (place_) {
    case Place::Outside:
      if (bare == begin_message) return move_to(Place::Headers);
      return bare.empty() ? Role::Frame : Role::Unsigned;
    case Place::Headers:
      if (bare.empty()) return move_to(Place::Text);
      return line.starts_with("Hash: ") || line.starts_with("Charset: ") ? Role::Frame : Role::Unsigned;
    case Place::Text:
      if (bare == begin_signature) return move_to(Place::Signature);
      if (line.starts_with("- ")) line.remove_prefix(2);
      line = line.substr(0, line.find_last_not_of(" \t") + 1);
      return Role::Signed;
    case Place::Signature:
      if (bare == end_signature) return move_to(Place::Outside);
      return belongs_to_signature(bare) ? Role::Frame : Role::Unsigned;
  }
  return Role::Unsigned;
}

ClearSigned::Role ClearSigned::move_to(Place place) {
  place_ = place;
  return Role::Frame;
}

}  // namespace pqsign
