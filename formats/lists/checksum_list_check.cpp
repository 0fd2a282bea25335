#include "formats/lists/checksum_list_check.h"

#include <algorithm>
#include <cctype>

#include "formats/lists/checksum_line.h"
#include "formats/lists/gpg_digest.h"
#include "formats/lists/manifest.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// GnuPG spaces and wraps the digits, and UTF-16 puts a NUL beside each.
bool could_be_within_digest(uint8_t byte) { return std::isxdigit(byte) != 0 || byte <= ' '; }

// Each stretch is searched from its end, so that one other byte rules out all that come before it.
bool has_room_for_digest(ByteView text) {
  constexpr size_t fewest_digits = 64;
  while (text.size() >= fewest_digits) {
    size_t rest = fewest_digits;
    while (rest > 0 && could_be_within_digest(text[rest - 1])) --rest;
    if (rest == 0) return true;
    text = text.subspan(rest);
  }
  return false;
}

// Many a line of a log mentions a digest, and is spared the whole parser.
bool is_other_line(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return c >= ' ' && c < 0x80; };
  return std::ranges::all_of(text, is_plain) && !is_bare_digest(text) && !ChecksumLine::split(text) &&
         !ChecksumLine::split(trimmed(text)) && !GpgDigest::begin(text);
}

bool is_accepted(ByteView text, const char* list_name) {
  try {
    const ManifestPlace place{list_name, [](const std::string& /*path*/) { return false; }};
    const auto listed = parse_manifest(decode_text({text.begin(), text.end()}), ManifestFormat::Sums, place);
    return !listed.empty() &&
           std::ranges::all_of(listed, [](const ListedFile& file) { return file.details->problem.empty(); });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool is_sha256_without_line_end(ByteView text) {
  return text.size() == 64 && std::ranges::all_of(text, [](uint8_t byte) { return std::isxdigit(byte) != 0; });
}

// A digest that stands alone is for the file that its list is named after.
bool is_checksum_list(ByteView text) {
  if (!has_room_for_digest(text) || is_sha256_without_line_end(text) || is_other_line(as_text(text))) return false;
  return is_accepted(text, "x.sha256") || is_accepted(text, "x.sha384") || is_accepted(text, "x.sha512");
}

}  // namespace pqsign
