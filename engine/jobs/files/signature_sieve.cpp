#include "engine/jobs/files/signature_sieve.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/io/file.h"
#include "formats/text/encoding.h"

namespace pqsign {

SignatureSieve::SignatureSieve(const Catalogue& catalogue, const Root& root, std::vector<std::string_view> names,
                               std::string_view prefix, std::string_view extension)
    : catalogue_(catalogue), root_(root), names_(std::move(names)), prefix_(prefix), extension_(extension) {
  if (!std::ranges::is_sorted(names_)) std::ranges::sort(names_);
}

SignatureSieve::Kind SignatureSieve::kind_of(std::string_view name) const {
  return is_own_signature(name) ? Kind::OwnSignature : is_other_signature(name) ? Kind::OtherSignature : Kind::Item;
}

// The one of the names whose signature file this would be.
std::optional<std::string_view> SignatureSieve::signed_name(std::string_view name, std::string_view extension) const {
  if (name.size() <= prefix_.size() + extension.size()) return std::nullopt;
  if (!name.ends_with(extension) || !name.starts_with(prefix_)) return std::nullopt;
  const std::string_view stem = name.substr(prefix_.size(), name.size() - prefix_.size() - extension.size());
  return std::ranges::binary_search(names_, stem) ? std::optional(stem) : std::nullopt;
}

// X.sig.sig is an item if X.sig is the signature of X.
bool SignatureSieve::is_own_signature(std::string_view name) const {
  const std::optional<std::string_view> stem = signed_name(name, extension_);
  return stem && !is_own_signature(*stem);
}

// One that has been signed is an item like any other. No job checks the rest, so a name alone does not hide a file.
bool SignatureSieve::is_other_signature(std::string_view name) const {
  return std::ranges::any_of(catalogue_.envelopes, [&](const Envelope* other) {
    if (other->extension.empty() || other->extension == extension_ || !signed_name(name, other->extension))
      return false;
    const bool is_signed = !is_absent(root_.locate(fmt::format("{}{}{}", prefix_, name, extension_)));
    return !is_signed && holds_signature(name, *other);
  });
}

bool SignatureSieve::holds_signature(std::string_view name, const Envelope& envelope) const {
  constexpr size_t enough = size_t{128} << 10;
  const File file = File::open(root_.locate(std::string(name)), O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  if (!file || !S_ISREG(file.status().st_mode)) return false;
  SecretBytes start;
  file.read_up_to(start, enough);
  return envelope.recognises(catalogue_, decode_if_text(std::move(start)));
}

}  // namespace pqsign
