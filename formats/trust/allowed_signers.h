// OpenSSH's allowed_signers files, as ssh-keygen(1) describes them: whose each key is, what it may sign, and when.
#pragma once

#include "formats/keys/key_terms.h"
#include "formats/keys/keys.h"

namespace pqsign {

constexpr size_t largest_allowed_signers = size_t{64} << 20;
constexpr size_t longest_ssh_pattern = 1022;  // OpenSSH lets a list with a longer one match nothing
constexpr size_t longest_principal = 1024;

// Patterns with * and ?, between commas. One that begins with ! rules out what it matches. See ssh_config(5).
class PatternList {
 public:
  // Throws Error.
  explicit PatternList(std::string text);

  const std::string& text() const { return text_; }
  std::vector<std::string_view> patterns() const;
  bool matches(std::string_view word) const;

 private:
  std::string text_;
};

// One line.
struct AllowedSigner {
  size_t line;
  PatternList principals;
  std::optional<PatternList> namespaces;  // without them, any
  Validity validity;

  const Algorithm* algorithm = nullptr;  // null unless the key is of the post-quantum type, and then the rest is empty
  Bytes key;
  std::string key_id;
  KeyNames names;
};

// Takes decoded text. Throws Error for any line that cannot be read or honoured, whatever its key.
std::vector<AllowedSigner> parse_allowed_signers(Algorithms algorithms, std::string_view text);

// For a name that is to be matched. Throws RequestError.
void check_principal(std::string_view name);

// They differ for a local time in the hour that the clocks show twice.
struct SshTime {
  int64_t earliest;
  int64_t latest;
};

// YYYYMMDD, YYYYMMDDHHMM or YYYYMMDDHHMMSS: in UTC if Z or UTC follows, and else in the local zone. Throws Error.
SshTime parse_ssh_time(std::string_view text);

}  // namespace pqsign
