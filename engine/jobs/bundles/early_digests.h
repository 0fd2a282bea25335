// A large bundle keeps one core busy for as long as the others need to read its files. So they begin with the small
// files that the walk of the tree found, and with the likeliest digest. Nothing that the bundle says is used for this.
#pragma once

#include "engine/core/base/errand.h"
#include "engine/jobs/files/file_list.h"

namespace pqsign {

class EarlyDigests {
 public:
  struct Found {
    FileStamp stamp;
    Digest digest;  // without an algorithm if the file was not read
  };

  // It does nothing unless that would pay.
  EarlyDigests(Job& job, const FileList& tree, bool follow_links);
  EarlyDigests(const EarlyDigests&) = delete;
  EarlyDigests& operator=(const EarlyDigests&) = delete;
  ~EarlyDigests() { stopped_ = true; }

  // Ends the reading. What was found is in the order of the tree's files, or else empty.
  std::vector<Found> stop();

 private:
  class Reader;

  std::vector<Found> found_;
  std::atomic<bool> stopped_ = false;
  std::optional<Errand<void>> reading_;  // last, so that it is waited for first
};

}  // namespace pqsign
