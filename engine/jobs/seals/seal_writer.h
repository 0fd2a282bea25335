// A seal file that this run holds: it checks what is there, and adds to it.
#pragma once

#include "engine/jobs/seals/history.h"
#include "engine/jobs/seals/sealing.h"

namespace pqsign {

class SealWriter {
 public:
  static const PlannedOutput& plan(Sealing& sealing, const std::string& path);

  // Creates or locks the file, and verifies its signatures. Throws Error.
  SealWriter(Sealing& sealing, const PlannedOutput& output);

  // With what has been added.
  const Seal& seal() const { return seal_; }

  // Whether nothing is wrong with the seal, nor with the log's `history` if that is given. The ledger hears of what is.
  bool accepts(const History* history) const;

  // Throws Error if this run would drop a key or a pair of the last checkpoint. Then cuts off an unfinished line.
  void take_over();

  // These give the checkpoint its time and its pairs. `log` is put on the disk first, or a power cut could leave it
  // shorter than its seal.
  void add(Checkpoint checkpoint, const GrowingLog* log);
  // Unless the last one has the same to say, by the same keys.
  void add_if_new(Checkpoint checkpoint, const GrowingLog* log);

  // These throw Error if another program has changed the file; the second also if that has renamed it.
  void check_undisturbed() const { output_.check_undisturbed(); }
  void check_in_place() const;

 private:
  bool has_same_signers() const;

  Sealing& sealing_;
  Job& job_;
  GrowingOutput output_;
  Seal seal_;
};

// A checkpoint of the whole lines that have been read, or of all of a log that this closes.
Checkpoint checkpoint_of(const GrowingLog& log);
Checkpoint closing_checkpoint(GrowingLog& log);

// Lines that were read get a last checkpoint, however `work` fails. The first failure is the one to report.
void with_last_checkpoint(const std::function<void()>& work, const std::function<void()>& record);

}  // namespace pqsign
