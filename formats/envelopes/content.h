// What stands for a file's bytes, which pass by once and are not kept. An envelope asks for what it needs before the
// file is read, and finds it here afterwards.
#pragma once

#include "engine/core/base/failure.h"
#include "engine/core/scheme/message.h"

namespace pqsign {

// For an envelope that needs more of a file than a plain digest.
class Tap {
 public:
  // The file's bytes, once and in order. An Error is the failure of that file.
  virtual void take(ByteView piece) = 0;

 protected:
  ~Tap() = default;
};

struct Content {
  static constexpr size_t start_size = 32;

  std::vector<MessageHash> hashes;
  std::vector<Digest> digests;
  std::vector<Tap*> taps;
  uint64_t bytes = 0;
  ShortBytes<start_size> start;  // its first bytes

  void clear();
  void keep_start(ByteView next_piece);

  // A digest that is asked for twice is computed once.
  void ask_for(const DigestAlgorithm& algorithm);
  const Digest& digest(const DigestAlgorithm& algorithm) const;
};

Failure digest_mismatch(const DigestAlgorithm& algorithm);

}  // namespace pqsign
