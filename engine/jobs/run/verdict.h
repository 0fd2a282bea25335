// What a job says of each item, to the front end that words it.
#pragma once

#include <memory>

#include "engine/core/base/failure.h"
#include "formats/lists/record.h"

namespace pqsign {

// The generation that a log is, and when its first and its last checkpoint were made.
struct SealedPeriod {
  std::string_view log;
  uint64_t generation;
  uint64_t lines;
  std::string_view from;
  std::string_view to;
  bool is_closed;
};

// It lasts only for the call that is given it.
struct Verdict {
  const Label& label;
  std::string_view input;            // the file whose line it is, if it has no path
  const Failure* failure = nullptr;  // null if it is ok
  const KnownKey* key = nullptr;     // under which it is ok, if any
  bool is_echo = false;              // its failure is that of the whole job, which is said once elsewhere
  const SealedPeriod* period = nullptr;
  std::span<const std::string_view> signers;  // those of a trust file who vouch for it
};

// "NAME: REASON", for a verdict with a failure; and the same after the name of its input.
std::string sentence(const Verdict& verdict);
std::string full_sentence(const Verdict& verdict);

// A line of JSON, as pqsign(1) describes it for --json.
void write_verdict_record(TextBuffer& out, const Verdict& verdict);

class VerdictReader {
 public:
  // Takes the verdicts on one chunk of items, on the thread that reached them. It is used again for another chunk.
  class Sheet {
   public:
    virtual ~Sheet() = default;
    virtual void add(const Verdict& verdict) = 0;

    // One thread at a time, in the items' order. Throws Error.
    virtual void deliver() = 0;
  };

  virtual ~VerdictReader() = default;

  // Any thread may call it.
  virtual std::unique_ptr<Sheet> sheet() = 0;

  // Otherwise it is given only the failures.
  virtual bool wants_passes() const { return false; }

  // What it writes to standard output, which is then one of the job's outputs. Records can share it with no other.
  enum class Printing { Nothing, Failures, Records };
  virtual Printing printing() const { return Printing::Nothing; }

  // After the last sheet of a job that has finished. Throws Error if the verdicts did not arrive.
  virtual void finish() {}
};

// Keeps each failure, whose reason is then its full sentence.
class FailureList final : public VerdictReader {
 public:
  std::unique_ptr<Sheet> sheet() override;
  const std::vector<Failure>& failures() const { return failures_; }

 private:
  std::vector<Failure> failures_;
};

}  // namespace pqsign
