#include "formats/envelopes/content.h"

#include <fmt/format.h>

#include <algorithm>

namespace pqsign {

void Content::clear() {
  hashes.clear();
  digests.clear();
  taps.clear();
  bytes = 0;
  start = {};
}

void Content::keep_start(ByteView next_piece) {
  start.append(next_piece.first(std::min(next_piece.size(), start_size - start.view().size())));
}

void Content::ask_for(const DigestAlgorithm& algorithm) {
  if (std::ranges::count(digests, &algorithm, &Digest::algorithm) == 0) digests.push_back({&algorithm});
}

const Digest& Content::digest(const DigestAlgorithm& algorithm) const {
  return digests.at(std::ranges::find(digests, &algorithm, &Digest::algorithm) - digests.begin());
}

Failure digest_mismatch(const DigestAlgorithm& algorithm) {
  return {Status::Invalid, fmt::format("the file has changed: its {} digest does not match", algorithm.name)};
}

}  // namespace pqsign
