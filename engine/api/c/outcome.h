// What a job or a batch of tokens leaves for its caller.
#pragma once

#include <deque>

#include "engine/api/c/call.h"
#include "engine/jobs/batches/tokens.h"

namespace pqsign::api {

// Keeps the verdicts. Lines that follow one another and pass under one key share an entry, so that a long stream
// takes little memory.
class VerdictList final : public VerdictReader {
 public:
  enum class Keeping { Failures, All };

  VerdictList(Keeping keeping, Spelling spelling) : keeping_(keeping), spelling_(std::move(spelling)) {}

  std::unique_ptr<Sheet> sheet() override;
  bool wants_passes() const override { return keeping_ == Keeping::All; }

  size_t size() const { return entries_.empty() ? 0 : entries_.back().index + entries_.back().count; }
  pqsign_verdict at(size_t index) const;

  // Each is said once, in a sentence.
  const std::vector<std::string>& failures() const { return failures_; }
  const std::string& first_hint() const { return first_hint_; }

 private:
  class ListSheet;

  struct Entry {
    size_t index = 0;
    size_t count = 1;
    Status status;
    uint64_t line, last_line;
    std::string path, id, reason, hint, key_id;

    // Whether it passed, and has no name but its line.
    bool is_plain() const { return status == Status::Ok && path.empty() && id.empty() && line != 0 && last_line == 0; }
    bool leads_to(uint64_t next_line, std::string_view next_key_id) const {
      return is_plain() && line + count == next_line && key_id == next_key_id;
    }
  };

  const Keeping keeping_;
  const Spelling spelling_;
  std::deque<Entry> entries_;
  std::vector<std::string> failures_;
  std::string first_hint_;
};

}  // namespace pqsign::api

struct pqsign_outcome {  // NOLINT(readability-identifier-naming): the C API's name
  pqsign::api::VerdictList verdicts;
  pqsign::Payloads payloads;
  pqsign::Outcome summary;
};

namespace pqsign::api {

// Has `work` fill an outcome, puts that in `place` unless it is null, and gives the job's result. `nothing` is the
// message for a job without items.
Result give_outcome(Call& call, VerdictList::Keeping keeping, std::string_view nothing, pqsign_outcome** place,
                    const std::function<Outcome(pqsign_outcome&)>& work);

}  // namespace pqsign::api
