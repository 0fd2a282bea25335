#include "engine/jobs/files/signature_sieve.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/io/file.h"
#include "formats/text/encoding.h"

namespace pqsign {

std::optional<SecretBytes> start_of_regular_file(const std::string& path, size_t size, int flags) {
  const File file = File::open(path, O_RDONLY | O_NONBLOCK | flags);
  if (!file || !S_ISREG(file.status().st_mode)) return std::nullopt;
  SecretBytes start;
  file.read_up_to(start, size);
  return start;
}

SignatureSieve::SignatureSieve(const Catalogue& catalogue, const Root& root, std::vector<std::string_view> names,
                               std::string_view prefix, std::string_view extension, const Envelope* own)
    : catalogue_(catalogue), root_(root), names_(std::move(names)), prefix_(prefix), extension_(extension), own_(own) {
  if (!std::ranges::is_sorted(names_)) std::ranges::sort(names_);
}

SignatureSieve::Kind SignatureSieve::kind_of(std::string_view name) const {
  if (is_own_signature(name)) return Kind::OwnSignature;
  const Envelope* envelope = envelope_by_other_ending(name);
  return envelope == nullptr ? Kind::Item : envelope == own_ ? Kind::OwnSignature : Kind::OtherSignature;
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
const Envelope* SignatureSieve::envelope_by_other_ending(std::string_view name) const {
  const auto fits = [&](std::string_view ending) {
    return !ending.empty() && ending != extension_ && signed_name(name, ending);
  };
  for (const Envelope* envelope : catalogue_.envelopes) {
    if (!fits(envelope->extension) && !fits(envelope->text_extension)) continue;
    const bool is_signed = !is_absent(root_.locate(fmt::format("{}{}{}", prefix_, name, extension_)));
    if (!is_signed && holds_signature(name, *envelope)) return envelope;
  }
  return nullptr;
}

bool SignatureSieve::holds_signature(std::string_view name, const Envelope& envelope) const {
  constexpr size_t enough = size_t{1} << 20;
  std::optional<SecretBytes> start = start_of_regular_file(root_.locate(std::string(name)), enough, O_NOFOLLOW);
  return start && envelope.recognises(catalogue_, decode_if_text(std::move(*start)));
}

}  // namespace pqsign
