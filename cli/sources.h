// Where keys and passphrases come from: files, directories, env:NAME and fd:N.
#pragma once

#include "cli/guard.h"
#include "cli/options.h"

namespace pqsign {

// The first holds a million keys of any kind. A pipe or a device shows that it is too large only by filling memory.
constexpr size_t largest_key_file = size_t{8} << 30;
constexpr size_t largest_key_stream = size_t{256} << 20;

// The sources, with each directory replaced by its files that end in `extension`.
std::vector<std::string> expand_sources(const std::vector<std::string>& sources, std::string_view extension);

// No error repeats a source that may be a secret given by mistake.
SecretBytes read_source(const std::string& source, size_t file_limit, size_t stream_limit);

// Tells the guard of the file behind each source, if there is one.
void guard_sources(Guard& guard, const std::vector<std::string>& sources, std::string_view extension);
void guard_passphrase(Guard& guard, const OptionalText& source);

// Reads its source, or asks the terminal, the first time that it is needed.
class Passphrase {
 public:
  // Throws unless the source is env:NAME, file:PATH or fd:N.
  explicit Passphrase(OptionalText source);

  const SecretBytes& get(const std::string& key_name);

 private:
  OptionalText source_;
  std::optional<SecretBytes> value_;
};

}  // namespace pqsign
