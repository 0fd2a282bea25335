// The seam that holds one verdict for each item and one for the policy. All that the caller is told comes from here,
// and it formats nothing.
#pragma once

#include <set>

#include "engine/jobs/run/outcome.h"
#include "engine/jobs/run/verdict.h"
#include "engine/trust/judge.h"

namespace pqsign {

// The verdicts on one chunk of items, which one thread gathers.
class Page {
 public:
  uint64_t verdicts() const { return std::accumulate(counts_.begin(), counts_.end(), uint64_t{0}); }

  TextBuffer records;  // for the job's output of records

 private:
  friend class Ledger;

  struct HeldVerdict {
    std::string path;
    uint64_t line;
    std::string id;
    uint64_t last_line;
    std::optional<Failure> failure;
    const KnownKey* key;
    bool is_echo;
  };

  std::unique_ptr<VerdictReader::Sheet> sheet_;
  std::vector<HeldVerdict> held_;
  std::optional<Failure> fatal_;
  std::set<std::string_view> signers_;
  std::array<uint64_t, status_names.size()> counts_{};
  uint64_t bytes_ = 0;
};

class Ledger {
 public:
  explicit Ledger(VerdictReader& reader) : reader_(reader), tells_passes_(reader.wants_passes()) {}

  // An item without a path is said to be a line of this input.
  void set_input_name(const std::string& name) { input_ = name; }

  // A file to sign that is missing is an error, and not a sign that the job is incomplete.
  void treat_missing_as_error() { missing_is_error_ = true; }

  void allow_empty() { outcome_.may_be_empty = true; }

  void remark(std::string_view text) {
    if (!text.empty()) outcome_.remarks.emplace_back(text);
  }

  // Whether anyone is told under which key each item passed.
  bool tells_passes() const { return tells_passes_; }

  // Any thread may call these, each with its own page.
  void passed(Page& page, const Label& label, const KnownKey* key, uint64_t bytes) const;
  void failed(Page& page, const Label& label, const Failure& failure) const;
  void judged(Page& page, const Label& label, const Judgement& judgement, uint64_t bytes) const;

  // Reports a page's verdicts, and empties it. One thread at a time, in the items' order. Then throws Error if one of
  // them is fatal, which is thus said once and not for each item.
  void enter(Page& page);
  void pass_now(const Label& label, const KnownKey* key);
  void pass_now(const Label& label, const KnownKey* key, const SealedPeriod& period);
  void fail_now(const Label& label, const Failure& failure);

  // For a job whose one output stands for all its items: none is said to be ok until that has been written.
  void hold_verdicts() { holding_ = true; }
  void release_verdicts(bool written);

  // The judge's verdict on `source`, the signed text that lists the items. It comes before theirs, since after any
  // objection no item is ok. If the items are not known, `source` stands in for them.
  enum class Items { Follow, Unknown };
  void enter_policy(const std::string& source, const std::vector<Failure>& objections, Items items);

  // Those of a trust file who have counted on a signed text, and so on each item that it lists.
  void credit(const Judgement& judgement);

  // For a file that is `Missing` or `Extra`, where the request allows that.
  void excuse(Status status, const std::string& name, bool named_in_request);
  // For what is no item of the job, though it might be taken for one: "2 subjects that are no files".
  void pass_over(uint64_t count, std::string_view noun, std::string_view which);
  void excuse_extra_lines(uint64_t count) {
    outcome_.extra_files.count += count;
    outcome_.extra_files.are_lines = true;
  }

  // For a job that does not know the size of each item.
  void count_bytes(uint64_t bytes) { bytes_ += bytes; }

  void note_unfinished() { outcome_.finished = false; }

  // Makes sure that the verdicts have arrived.
  void close();

  const Outcome& outcome() const { return outcome_; }
  uint64_t bytes() const { return bytes_; }

 private:
  void pass(Page& page, const Verdict& verdict, uint64_t bytes) const;
  void tell(Page& page, const Verdict& verdict) const;

  VerdictReader& reader_;
  const bool tells_passes_;
  std::string input_;
  bool missing_is_error_ = false;
  bool holding_ = false;
  std::vector<Page::HeldVerdict> held_;
  std::optional<Failure> rejection_;  // the verdict on an item that is sound, under a policy that failed
  std::vector<std::string_view> signers_of_each_;
  std::set<std::string_view> signers_;  // of any item
  Outcome outcome_;
  uint64_t bytes_ = 0;
};

}  // namespace pqsign
