// One line of a checksum list.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/core/hashes/digest.h"

namespace pqsign {

class ChecksumLine {
 public:
  // "HEX  NAME" or "HEX *NAME" (GNU), "HEX NAME" (BSD's -r), "TAG (NAME) = HEX" (BSD), or "TAG(NAME)= HEX" (OpenSSL).
  // The result points into `line`.
  static std::optional<ChecksumLine> split(std::string_view line);

  // These throw Error for an unknown escape, and for an unknown digest.
  std::string path() const;
  Digest digest() const;

  // "an MD5" or "a SHA-1" if the digest is one of those, for which collisions can be made; else empty.
  std::string_view broken_digest() const;

  // sha512sum and b2sum print the same form. digest() takes it for SHA-512.
  bool could_be_blake2b() const { return tag_.empty() && hex_.size() == 128; }

 private:
  ChecksumLine(std::string_view tag, std::string_view hex, std::string_view name, bool escaped)
      : tag_(tag), hex_(hex), name_(name), escaped_(escaped) {}

  std::string digest_name() const;

  std::string_view tag_;  // empty in GNU's form
  std::string_view hex_;
  std::string_view name_;
  bool escaped_;
};

// Two near misses: a digest with no name, and the first line of a digest as 'gpg --print-md' prints it.
bool is_bare_digest(std::string_view line);
bool is_gpg_digest(std::string_view line);

}  // namespace pqsign
