#include "formats/lists/gpg_digest.h"

#include <algorithm>

#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr size_t fewest_first_digits = 18;  // what fits on one line after the longest name, in pairs

// Empty unless the text is nothing but groups of that size.
std::string joined_groups(std::string_view text, size_t group_size) {
  std::string hex;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(group_size))) {
    if (std::min(text.find_first_not_of("0123456789ABCDEF"), text.size()) != group_size) return {};
    hex += text.substr(0, group_size);
  }
  return hex;
}

}  // namespace

std::optional<GpgDigest> GpgDigest::begin(std::string_view line) {
  GpgDigest digest;
  if (const size_t colon = line.rfind(':'); colon != npos) {
    digest.name_ = line.substr(0, colon);
    line.remove_prefix(colon + 1);
    if (is_blank(line)) return digest;
  }
  if (!digest.take_first_groups(line)) return std::nullopt;
  return digest;
}

bool GpgDigest::extend(std::string_view line) {
  if (!has_digits()) return line.find(':') == npos && take_first_groups(line);

  const std::string more = joined_groups(line, group_size_);
  hex_ += more;
  return !more.empty();
}

bool GpgDigest::take_first_groups(std::string_view text) {
  const size_t equals = text.find('=');
  const std::string_view groups = trimmed(equals == npos ? text : text.substr(equals + 1));
  const size_t size = std::ranges::find_if(groups, [](char c) { return c == ' ' || c == '\t'; }) - groups.begin();
  if (size != 2 && size != 4 && size != 8) return false;

  std::string hex = joined_groups(groups, size);
  if (hex.size() < fewest_first_digits) return false;

  if (equals != npos) tag_ = trimmed(text.substr(0, equals));
  hex_ = std::move(hex);
  group_size_ = size;
  return true;
}

}  // namespace pqsign
