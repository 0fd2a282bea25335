// The seam that holds one verdict for each item and one for the policy. All that the caller is told comes from here.
#pragma once

#include "engine/io/environment.h"
#include "engine/io/output.h"
#include "engine/jobs/outcome.h"
#include "engine/jobs/request.h"
#include "formats/keys/keyring.h"
#include "formats/lists/record.h"

namespace pqsign {

// The verdicts on one chunk of items, which one thread gathers.
class Page {
 public:
  uint64_t verdicts() const { return std::accumulate(counts_.begin(), counts_.end(), uint64_t{0}); }

  TextBuffer records;  // for the job's output of records

 private:
  friend class Ledger;

  TextBuffer results_;
  std::vector<Failure> failures_;
  std::optional<Failure> fatal_;
  std::array<uint64_t, status_names.size()> counts_{};
  uint64_t bytes_ = 0;
};

class Ledger {
 public:
  Ledger(const Environment& environment, JobSettings::Results results) : environment_(environment), form_(results) {}

  // An item without a path is said to be a line of this input.
  void set_input_name(const std::string& name) { input_prefix_ = name + ": "; }
  // A file to sign that is missing is an error, and not a sign that the job is incomplete.
  void treat_missing_as_error() { missing_is_error_ = true; }
  void set_keys(const Keyring& keys) { keys_ = &keys; }
  void allow_empty() { outcome_.may_be_empty = true; }
  void remark(std::string text) {
    if (!text.empty()) outcome_.remarks.push_back(std::move(text));
  }

  // Whether the results say under which key each item passed.
  bool names_keys() const { return form_ == JobSettings::Results::Json; }

  // Any thread may call these, each with its own page.
  void passed(Page& page, const Label& label, std::string_view key_id, uint64_t bytes) const;
  void failed(Page& page, const Label& label, const Failure& failure) const;

  // Reports a page's verdicts, and empties it. One thread at a time, in the items' order. Then throws Error if one of
  // them is fatal, which is thus said once and not for each item.
  void enter(Page& page);
  void pass_now(const Label& label, std::string_view key_id);
  void fail_now(const Label& label, const Failure& failure);

  // The verdict of the policy on `source`, the signed text that lists the items. It comes before theirs, since after
  // any objection no item is ok. If the items are not known, `source` stands in for them.
  enum class Items { Follow, Unknown };
  void judge_policy(const std::string& source, const std::vector<Failure>& objections, Items items);

  // For a file that is `Missing` or `Extra`, where the request allows that.
  void excuse(Status status, const std::string& name, bool named_in_request);
  void excuse_extra_lines(uint64_t count) { outcome_.extra_files.count += count; }

  // For a job that does not know the size of each item.
  void count_bytes(uint64_t bytes) { bytes_ += bytes; }

  void note_unfinished() { outcome_.finished = false; }

  // Makes sure that the results have arrived.
  void close();

  const Outcome& outcome() const { return outcome_; }
  uint64_t bytes() const { return bytes_; }

 private:
  void describe(Page& page, const Label& label, const Failure& failure) const;
  void write_json(Page& page, const Label& label, const Failure& failure) const;

  const Environment& environment_;
  const JobSettings::Results form_;
  std::string input_prefix_;
  const Keyring* keys_ = nullptr;
  bool missing_is_error_ = false;
  std::optional<Failure> rejection_;  // the verdict on an item that is sound, under a policy that failed
  std::optional<Output> results_;
  Outcome outcome_;
  uint64_t bytes_ = 0;
};

}  // namespace pqsign
