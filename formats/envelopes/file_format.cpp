#include "formats/envelopes/file_format.h"

#include "formats/keys/der.h"

namespace pqsign {

ReasonToKeep keep_unreadable(const Error& error) {
  ReasonToKeep reason = keep_signature_file(std::string("cannot be read: ") + error.what());
  reason.is_damage = dynamic_cast<const DamagedError*>(&error) != nullptr;
  return reason;
}

bool is_remnant(ByteView file) {
  constexpr size_t fewest_zeros = 128;
  constexpr size_t largest_remnant = size_t{128} << 10;
  constexpr size_t longest_start = 32;
  constexpr std::string_view armour = "-----BEGIN ";
  const std::string_view text = as_text(file);
  if (text.size() <= longest_start &&
      (armour.starts_with(text.substr(0, armour.size())) || text == "0" || text.starts_with("0\x82"))) {
    return true;
  }
  const std::string zeros(std::min(fewest_zeros, text.size()), '\0');
  return text.size() <= largest_remnant && (text.starts_with(zeros) || text.ends_with(zeros));
}

}  // namespace pqsign
