// Hashes a new bundle's text for its keys while the files are still being read. One core must do that, and for a
// million small files it takes longer than the others need to read them.
#pragma once

#include <condition_variable>

#include "engine/core/base/errand.h"
#include "engine/jobs/run/job.h"
#include "formats/envelopes/bundle_format.h"

namespace pqsign {

class DraftHasher {
 public:
  // `hashes` are unfinished ones of the draft's text.
  DraftHasher(Job& job, DraftBundle& draft, size_t subjects, std::span<MessageHash> hashes);
  DraftHasher(const DraftHasher&) = delete;
  DraftHasher& operator=(const DraftHasher&) = delete;
  ~DraftHasher();

  // Any thread may call these. The second makes known what the first has been given.
  void set_digest(size_t subject, const Digest& digest);
  void announce();

  // Once every subject has its digest. Waits until the hashes are finished.
  void finish();

 private:
  class Follower;

  void end_digests();
  size_t await_more_than(size_t subjects);

  DraftBundle& draft_;
  const SignedText text_;
  std::vector<std::atomic<bool>> has_digest_;
  std::mutex mutex_;
  std::condition_variable announced_;
  bool ended_ = false;
  std::optional<Errand<void>> hashing_;  // last, so that it is waited for first
};

}  // namespace pqsign
