#include "engine/jobs/streams/line_claims.h"

namespace pqsign {

std::optional<Failure> LineClaims::take_listed_signature(uint64_t line) {
  try {
    const Record* entry = finder_->find({.line = line});
    if (entry == nullptr || !entry->signature) return Failure{Status::Missing, "the signature is missing"};

    Claim& claim = opened_.claims.front();
    claim.signature = *entry->signature;
    claim.key_id = entry->key_id;
    claim.alg = entry->alg;
    return std::nullopt;
  } catch (const Error& error) {
    return Failure::of(error);
  }
}

void LineClaims::set_aside_others(const Lines& lines) {
  if (!finder_) return;
  for (const uint64_t line : lines.left_to_others()) finder_->set_aside({.line = line});
}

void LineClaims::copy_stored(const Lines& lines, const Lines::Line& line, TextBuffer& out) {
  if (finder_) return finder_->copy_entries({.line = line.number}, out);
  (out += lines[line]) += "\n";
}

}  // namespace pqsign
