// A digest as 'gpg --print-md' prints it: "NAME: 9F86D081 884C7D65 ...", in upper-case groups of two, four or eight
// digits, wrapped at 80 columns. With --print-mds, "SHA256 = " comes before the groups. After a long name they begin on
// the next line, and for standard input there is no name.
#pragma once

#include "formats/lists/checksum_line.h"

namespace pqsign {

// It points into the lines that it is given.
class GpgDigest {
 public:
  // Any line that ends in a colon may begin one, so only has_digits() shows that it did.
  static std::optional<GpgDigest> begin(std::string_view line);

  // Takes the next line, if that belongs to the digest.
  bool extend(std::string_view line);

  bool has_digits() const { return !hex_.empty(); }

  // It points into this object.
  ChecksumLine sum() const { return {tag_, hex_, name_}; }

 private:
  bool take_first_groups(std::string_view text);

  std::string_view name_;
  std::string_view tag_;
  std::string hex_;
  size_t group_size_ = 0;
};

}  // namespace pqsign
