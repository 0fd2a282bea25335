#include "engine/jobs/run/ledger.h"

#include <fmt/core.h>

#include "formats/text/text.h"

namespace pqsign {
namespace {

using Results = JobSettings::Results;

// "NAME: REASON"
std::string sentence(const Label& label, const Failure& failure) {
  constexpr size_t longest_id = 200;
  if (label.path.empty() && label.line == 0) return failure.reason;
  if (label.items() > 1) return fmt::format("lines {} to {}: {}", label.line, label.last_line, failure.reason);
  if (label.path.empty()) {
    const std::string id = label.id.empty() ? "" : fmt::format(" (id {})", label.id.substr(0, longest_id));
    return fmt::format("line {}: {}{}", label.line, failure.reason, id);
  }
  const bool listed = label.line != 0 && failure.status == Status::Error;
  return fmt::format("{}: {}{}", label.path, failure.reason, listed ? fmt::format(" (line {})", label.line) : "");
}

}  // namespace

void Ledger::passed(Page& page, const Label& label, std::string_view key_id, uint64_t bytes) const {
  page.bytes_ += bytes;
  if (rejection_) {
    page.counts_[static_cast<size_t>(rejection_->status)] += label.items();
    return write_json(page, label, *rejection_);  // in text the objection is said once, and not for each item
  }
  page.counts_[static_cast<size_t>(Status::Ok)] += label.items();
  if (form_ != Results::Json) return;
  JsonWriter result = begin_record(page.results_, label);
  result.name("status").word("ok").name("key_id").word(key_id);
  if (const KnownKey* key = keys_ != nullptr ? keys_->find(key_id) : nullptr) result.name("key_file").text(key->source);
  result.end_object().end_line();
}

void Ledger::failed(Page& page, const Label& label, const Failure& failure) const {
  if (missing_is_error_ && failure.status == Status::Missing) {
    return failed(page, label, {Status::Error, failure.reason, failure.hint});
  }
  page.counts_[static_cast<size_t>(failure.status)] += label.items();
  describe(page, label, failure);
}

void Ledger::describe(Page& page, const Label& label, const Failure& failure) const {
  const std::string text = sentence(label, failure);
  write_json(page, label, failure);
  if (failure.fatal) {
    if (!page.fatal_) page.fatal_ = failure;
    return;
  }
  if (form_ == Results::Failures) page.results_ += printable(text) + '\n';
  page.failures_.push_back({failure.status, label.path.empty() ? input_prefix_ + text : text, failure.hint});
}

void Ledger::write_json(Page& page, const Label& label, const Failure& failure) const {
  if (form_ != Results::Json) return;
  begin_record(page.results_, label)
      .name("status")
      .word(name_of(failure.status))
      .name("reason")
      .text(failure.reason)
      .end_object()
      .end_line();
}

void Ledger::enter(Page& page) {
  for (size_t status = 0; status < status_names.size(); ++status) {
    outcome_.counts[status] += std::exchange(page.counts_[status], 0);
  }
  bytes_ += std::exchange(page.bytes_, 0);
  if (page.results_.size() > 0) {
    if (!results_) results_.emplace("-", environment_.cancellation, Output::Readers::Usual);
    environment_.listener.before_results();
    results_->write(page.results_.view());
    page.results_.truncate(0);
  }
  for (const Failure& failure : page.failures_) environment_.listener.item_failed(failure);
  page.failures_.clear();
  if (const auto fatal = std::exchange(page.fatal_, {})) throw KeyError(fatal->reason, fatal->hint);
}

void Ledger::pass_now(const Label& label, std::string_view key_id) {
  Page page;
  passed(page, label, key_id, 0);
  enter(page);
}

void Ledger::fail_now(const Label& label, const Failure& failure) {
  Page page;
  failed(page, label, failure);
  enter(page);
}

void Ledger::judge_policy(const std::string& source, const std::vector<Failure>& objections, Items items) {
  outcome_.policy_met = objections.empty();
  if (objections.empty()) return;
  rejection_ = {Status::Invalid, fmt::format("{} is not accepted: {}", source, objections.front().reason)};
  Page page;
  for (const Failure& objection : objections) describe(page, {source}, objection);
  if (items == Items::Unknown) ++page.counts_[static_cast<size_t>(Status::Invalid)];
  enter(page);
}

void Ledger::excuse(Status status, const std::string& name, bool named_in_request) {
  Excused& excused = status == Status::Missing ? outcome_.missing_files : outcome_.extra_files;
  ++excused.count;
  if (named_in_request) excused.named.push_back(name);
}

void Ledger::close() {
  if (results_) results_->commit();
}

}  // namespace pqsign
