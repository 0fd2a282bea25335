// One line of a checksum list.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/core/hashes/digest.h"

namespace pqsign {

class ChecksumLine {
 public:
  // It points into its arguments. The tag may be empty.
  ChecksumLine(std::string_view tag, std::string_view hex, std::string_view name, bool escaped = false)
      : tag_(tag), hex_(hex), name_(name), escaped_(escaped) {}

  // "HEX  NAME" or "HEX *NAME" (GNU), "HEX NAME" (BSD's -r), "TAG (NAME) = HEX" (BSD), or "TAG(NAME)= HEX" (OpenSSL).
  // The result points into `line`.
  static std::optional<ChecksumLine> split(std::string_view line);

  std::string_view tag() const { return tag_; }
  std::string_view hex() const { return hex_; }

  // These throw Error for an unknown escape, and for an unknown digest.
  std::string path() const;
  Digest digest() const;

  // "an MD5", "a SHA-1" or "a RIPEMD-160" if the digest is one of those, which are too weak; else empty.
  std::string_view broken_digest() const;

  // sha512sum and b2sum print the same form. digest() takes it for SHA-512.
  bool could_be_blake2b() const { return tag_.empty() && hex_.size() == 128; }

  // shasum -U and -0 put a U or a ^ where the second space would be, and BSD's form has no second space.
  bool name_may_be_marked() const { return name_may_be_marked_; }

 private:
  std::string digest_name() const;

  std::string_view tag_;  // empty in GNU's form
  std::string_view hex_;
  std::string_view name_;
  bool escaped_;
  bool name_may_be_marked_ = false;
};

// A digest with no name.
bool is_bare_digest(std::string_view line);

// What the name of a list such as app.tgz.sha512 says of a digest that stands alone in it.
struct DigestFileName {
  std::string_view file;  // app.tgz
  std::string_view tag;   // sha512

  // Empty unless the name ends in that of a digest, with perhaps "sum" or ".txt" after it.
  static std::optional<DigestFileName> split(std::string_view list_name);
};

}  // namespace pqsign
