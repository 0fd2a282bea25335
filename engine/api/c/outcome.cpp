#include "engine/api/c/outcome.h"

#include <fmt/core.h>

#include "formats/text/text.h"

namespace pqsign::api {
namespace {

pqsign_status public_status(Status status) {
  switch (status) {
    case Status::Ok: return PQSIGN_STATUS_OK;
    case Status::Invalid: return PQSIGN_STATUS_INVALID;
    case Status::Missing: return PQSIGN_STATUS_MISSING;
    case Status::Extra: return PQSIGN_STATUS_EXTRA;
    case Status::Error: return PQSIGN_STATUS_ERROR;
  }
  return PQSIGN_STATUS_ERROR;
}

void remark_on_excused(Outcome& summary) {
  for (const std::string& name : summary.missing_files.named)
    summary.remarks.push_back(name + " is missing, and was not checked");
  for (const std::string& name : summary.extra_files.named)
    summary.remarks.push_back(name + " is extra, and was not checked");
  for (std::string& remark : summary.remarks) remark = printable(remark);
}

Result result_of(const pqsign_outcome& outcome, const std::optional<Result>& cause, std::string_view nothing) {
  const ExitStatus status = outcome.summary.exit_status();
  if (status == ExitStatus::Success) return {};
  if (status == ExitStatus::Trouble && cause) return *cause;

  const auto code = static_cast<pqsign_code>(status);
  const std::vector<std::string>& failures = outcome.verdicts.failures();
  if (failures.empty()) return {code, std::string(nothing)};
  const std::string more = failures.size() > 1 ? fmt::format(" (and {} more)", failures.size() - 1) : "";
  return {code, failures.front() + more, outcome.verdicts.first_hint()};
}

const char* text_at(const std::vector<std::string>& texts, size_t index) {
  return index < texts.size() ? texts[index].c_str() : nullptr;
}

}  // namespace

class VerdictList::ListSheet final : public Sheet {
 public:
  explicit ListSheet(VerdictList& list) : list_(list) {}

  void add(const Verdict& verdict) override {
    const Label& label = verdict.label;
    const std::string_view key_id = verdict.key != nullptr ? verdict.key->id : std::string_view();
    const bool is_plain = verdict.failure == nullptr && label.path.empty() && label.id.empty() && label.last_line == 0;
    if (is_plain && !entries_.empty() && entries_.back().leads_to(label.line, key_id)) {
      ++entries_.back().count;
      return;
    }

    Entry& entry = entries_.emplace_back(Entry{.status = Status::Ok,
                                               .line = label.line,
                                               .last_line = label.last_line,
                                               .path = std::string(label.path),
                                               .id = std::string(label.id),
                                               .key_id = std::string(key_id)});
    if (verdict.failure == nullptr) return;
    entry.status = verdict.failure->status;
    entry.reason = printable(verdict.failure->reason);
    entry.hint = printable(verdict.failure->hint.spelled(list_.spelling_));
    if (!verdict.is_echo) failures_.emplace_back(printable(full_sentence(verdict)), entry.hint);
  }

  void deliver() override {
    std::deque<Entry>& all = list_.entries_;
    for (Entry& entry : entries_) {
      if (entry.is_plain() && !all.empty() && all.back().leads_to(entry.line, entry.key_id)) {
        all.back().count += entry.count;
      } else {
        entry.index = list_.size();
        all.push_back(std::move(entry));
      }
    }
    for (auto& [sentence, hint] : failures_) {
      if (list_.failures_.empty()) list_.first_hint_ = hint;
      list_.failures_.push_back(std::move(sentence));
    }
    entries_.clear();
    failures_.clear();
  }

 private:
  VerdictList& list_;
  std::vector<Entry> entries_;
  std::vector<std::pair<std::string, std::string>> failures_;
};

std::unique_ptr<VerdictReader::Sheet> VerdictList::sheet() { return std::make_unique<ListSheet>(*this); }

pqsign_verdict VerdictList::at(size_t index) const {
  const Entry& entry = *std::prev(std::ranges::upper_bound(entries_, index, {}, &Entry::index));
  return {.status = public_status(entry.status),
          .path = entry.path.c_str(),
          .line = entry.line + (index - entry.index),
          .last_line = entry.last_line,
          .id = entry.id.c_str(),
          .reason = entry.reason.c_str(),
          .hint = entry.hint.c_str(),
          .key_id = entry.key_id.c_str()};
}

Result give_outcome(Call& call, VerdictList::Keeping keeping, std::string_view nothing, pqsign_outcome** place,
                    const std::function<Outcome(pqsign_outcome&)>& work) {
  if (place == nullptr) keeping = VerdictList::Keeping::Failures;
  std::unique_ptr<pqsign_outcome> made(new pqsign_outcome{.verdicts{keeping, call.mailbox.spelling}});
  made->summary = work(*made);
  remark_on_excused(made->summary);
  Result result = result_of(*made, call.mailbox.first_failure(), nothing);
  if (place != nullptr) *place = made.release();
  return result;
}

}  // namespace pqsign::api

using namespace pqsign;
using namespace pqsign::api;

size_t pqsign_outcome_ok(const pqsign_outcome* outcome) {
  return outcome != nullptr ? outcome->summary.count(Status::Ok) : 0;
}

size_t pqsign_outcome_not_checked(const pqsign_outcome* outcome) {
  return outcome != nullptr ? outcome->summary.report.not_checked : 0;
}

const char* pqsign_outcome_failure(const pqsign_outcome* outcome, size_t index) {
  return outcome != nullptr ? text_at(outcome->verdicts.failures(), index) : nullptr;
}

const char* pqsign_outcome_remark(const pqsign_outcome* outcome, size_t index) {
  return outcome != nullptr ? text_at(outcome->summary.remarks, index) : nullptr;
}

size_t pqsign_outcome_verdicts(const pqsign_outcome* outcome) {
  return outcome != nullptr ? outcome->verdicts.size() : 0;
}

bool pqsign_outcome_verdict(const pqsign_outcome* outcome, size_t index, pqsign_verdict* verdict) {
  if (verdict == nullptr || index >= pqsign_outcome_verdicts(outcome)) return false;
  *verdict = outcome->verdicts.at(index);
  return true;
}

bool pqsign_outcome_payload(const pqsign_outcome* outcome, size_t index, pqsign_bytes* payload) {
  const std::optional<ByteView> found = outcome != nullptr ? outcome->payloads.at(index) : std::nullopt;
  if (payload != nullptr) *payload = found ? pqsign_bytes{found->data(), found->size()} : pqsign_bytes{};
  return found.has_value();
}

const char* pqsign_outcome_text(const pqsign_outcome* outcome) {
  return outcome != nullptr ? outcome->summary.text.c_str() : "";
}

void pqsign_outcome_free(pqsign_outcome* outcome) { delete outcome; }
