// The lines of a list of files, however they end, and what part each plays.
#pragma once

#include "formats/lists/clear_signed.h"
#include "formats/lists/manifest.h"

namespace pqsign {

// It points into the text. All of it throws Error for what is wrong with the list as a whole.
class ListLines {
 public:
  enum class Role {
    Entry,
    Skipped,  // a blank line, a comment, or part of an OpenPGP frame
    OutsideFrame,
  };

  struct Line {
    std::string_view whole;  // up to the separator
    std::string_view text;   // less any CR, and what OpenPGP does not sign
    uint64_t number;
    Role role = Role::Entry;
  };

  ListLines(std::string_view text, ManifestFormat format);

  // Of the lines that are left. A text of blank ones does not make it large.
  size_t likely_count() const;

  bool framed() const { return frame_.has_value(); }

  // The next that is not empty.
  std::optional<Line> next();

 private:
  Role unwrap(std::string_view& text);

  std::string_view rest_;
  char separator_;
  uint64_t number_ = 0;
  std::optional<ClearSigned> frame_;
};

}  // namespace pqsign
