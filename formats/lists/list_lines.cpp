#include "formats/lists/list_lines.h"

#include <algorithm>

#include "formats/text/text.h"

namespace pqsign {
namespace {

char separator_of(std::string_view text, ManifestFormat format) {
  if (format == ManifestFormat::Nul) return '\0';
  if (text.find('\0') == npos) return text.find('\n') == npos && text.find('\r') != npos ? '\r' : '\n';
  if (text.size() >= 4 && ((text[0] == 0 && text[2] == 0) || (text[1] == 0 && text[3] == 0)) &&
      (text.find({"\n\0", 2}) != npos || text.find({"\0\n", 2}) != npos)) {
    throw InputError("it looks like UTF-16 without a byte-order mark",
                     format == ManifestFormat::Detect ? Hint("save it as UTF-8, or give {--manifest-format} nul")
                                                      : "make the list in UTF-8");
  }
  if (text.find({"\r\0\n\0", 4}) != npos || text.find("\n\xff\xfe") != npos || text.find("\n\xfe\xff") != npos) {
    throw InputError("one part of it is UTF-16, and another is not", "make every part in UTF-8");
  }
  return format == ManifestFormat::Detect || format == ManifestFormat::Sums ? '\0' : '\n';
}

}  // namespace

ListLines::ListLines(std::string_view text, ManifestFormat format)
    : rest_(text), separator_(separator_of(text, format)) {
  if (separator_ != '\0' && format != ManifestFormat::Paths && ClearSigned::occurs_in(text)) frame_.emplace();
}

size_t ListLines::likely_count() const {
  constexpr size_t short_line = 8;
  return std::min<size_t>(std::ranges::count(rest_, separator_) + 1, rest_.size() / short_line);
}

std::optional<ListLines::Line> ListLines::next() {
  while (!rest_.empty()) {
    const std::string_view whole = rest_.substr(0, rest_.find(separator_));
    rest_.remove_prefix(std::min(whole.size() + 1, rest_.size()));
    Line line{whole, whole, ++number_};
    if (separator_ != '\0') line.role = unwrap(line.text);
    if (!whole.empty()) return line;
  }
  if (frame_ && !frame_->complete()) {
    throw InputError("it is clear-signed, and ends before its OpenPGP signature does", "copy all of it again");
  }
  return std::nullopt;
}

ListLines::Role ListLines::unwrap(std::string_view& text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  const auto role = frame_ ? frame_->take(text) : ClearSigned::Role::Signed;
  if (role == ClearSigned::Role::Unsigned) return Role::OutsideFrame;
  const bool skipped = role == ClearSigned::Role::Frame || is_blank(text) || text == "#" || text.starts_with("# ");
  return skipped ? Role::Skipped : Role::Entry;
}

}  // namespace pqsign
