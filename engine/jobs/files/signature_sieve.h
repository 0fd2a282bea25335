// Tells the items among some names from the signature files that lie with them.
#pragma once

#include "engine/io/root.h"
#include "formats/envelopes/envelope.h"

namespace pqsign {

// Empty if it is not one, or cannot be opened with these flags besides.
std::optional<SecretBytes> start_of_regular_file(const std::string& path, size_t size, int flags);

class SignatureSieve {
 public:
  enum class Kind { Item, OwnSignature, OtherSignature };

  // The job's own signature of NAME is `prefix` NAME `extension`. The names start at the root, and must outlive this.
  SignatureSieve(const Catalogue& catalogue, const Root& root, std::vector<std::string_view> names,
                 std::string_view prefix, std::string_view extension, const Envelope* own = nullptr);

  Kind kind_of(std::string_view name) const;

 private:
  std::optional<std::string_view> signed_name(std::string_view name, std::string_view extension) const;
  bool is_own_signature(std::string_view name) const;
  const Envelope* envelope_by_other_ending(std::string_view name) const;
  bool holds_signature(std::string_view name, const Envelope& envelope) const;

  const Catalogue& catalogue_;
  const Root& root_;
  std::vector<std::string_view> names_;
  std::string_view prefix_;
  std::string_view extension_;
  const Envelope* own_;
};

}  // namespace pqsign
