#include "engine/jobs/run/ledger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace pqsign {

void Ledger::tell(Page& page, const Verdict& verdict) const {
  if (holding_ && tells_passes_) {
    const Label& label = verdict.label;
    page.held_.push_back({std::string(label.path), label.line, std::string(label.id), label.last_line,
                          verdict.failure != nullptr ? std::optional(*verdict.failure) : std::nullopt, verdict.key,
                          verdict.is_echo});
    return;
  }
  if (!page.sheet_) page.sheet_ = reader_.sheet();
  page.sheet_->add(verdict);
}

void Ledger::passed(Page& page, const Label& label, const KnownKey* key, uint64_t bytes) const {
  pass(page, {.label = label, .input = input_, .key = key, .signers = signers_of_each_}, bytes);
}

void Ledger::pass(Page& page, const Verdict& verdict, uint64_t bytes) const {
  const Label& label = verdict.label;
  page.bytes_ += bytes;
  page.counts_[static_cast<size_t>(rejection_ ? rejection_->status : Status::Ok)] += label.items();
  if (rejection_) return tell(page, {.label = label, .input = input_, .failure = &*rejection_, .is_echo = true});
  if (tells_passes_) tell(page, verdict);
}

void Ledger::failed(Page& page, const Label& label, const Failure& failure) const {
  if (missing_is_error_ && failure.status == Status::Missing) {
    return failed(page, label, {Status::Error, failure.reason, failure.hint});
  }

  page.counts_[static_cast<size_t>(failure.status)] += label.items();
  if (failure.fatal && !page.fatal_) page.fatal_ = failure;
  tell(page, {.label = label, .input = input_, .failure = &failure, .is_echo = failure.fatal});
}

void Ledger::judged(Page& page, const Label& label, const Judgement& judgement, uint64_t bytes) const {
  if (!judgement.accepted()) return failed(page, label, judgement.objections.front());
  page.signers_.insert(judgement.names.begin(), judgement.names.end());
  pass(page, {.label = label, .input = input_, .key = judgement.signers.front(), .signers = judgement.names}, bytes);
}

void Ledger::enter(Page& page) {
  for (size_t status = 0; status < status_names.size(); ++status) {
    outcome_.counts[status] += std::exchange(page.counts_[status], 0);
  }
  bytes_ += std::exchange(page.bytes_, 0);
  signers_.merge(page.signers_);

  std::ranges::move(std::exchange(page.held_, {}), std::back_inserter(held_));
  if (page.sheet_) page.sheet_->deliver();
  if (const auto fatal = std::exchange(page.fatal_, {})) throw KeyError(fatal->reason, fatal->hint);
}

void Ledger::pass_now(const Label& label, const KnownKey* key) {
  Page page;
  passed(page, label, key, 0);
  enter(page);
}

void Ledger::pass_now(const Label& label, const KnownKey* key, const SealedPeriod& period) {
  if (rejection_ || !tells_passes_) return pass_now(label, key);
  Page page;
  ++page.counts_[static_cast<size_t>(Status::Ok)];
  tell(page, {.label = label, .key = key, .period = &period, .signers = signers_of_each_});
  enter(page);
}

void Ledger::fail_now(const Label& label, const Failure& failure) {
  Page page;
  failed(page, label, failure);
  enter(page);
}

void Ledger::release_verdicts(bool written) {
  constexpr size_t verdicts_on_a_page = 4096;
  if (!std::exchange(holding_, false)) return;
  outcome_.unwritten = !written;
  const Failure unwritten{Status::Error, "it was read, but nothing was written"};
  Page page;
  for (size_t count = 0; const Page::HeldVerdict& held : std::exchange(held_, {})) {
    const Label label{held.path, held.line, held.id, held.last_line};
    if (held.failure || written) {
      tell(page, {label, input_, held.failure ? &*held.failure : nullptr, held.key, held.is_echo});
    } else {
      tell(page, {.label = label, .input = input_, .failure = &unwritten, .is_echo = true});
    }
    if (++count % verdicts_on_a_page == 0) enter(page);
  }
  enter(page);
}

void Ledger::pass_over(uint64_t count, std::string_view noun, std::string_view which) {
  if (count == 0) return;
  outcome_.passed_over += count;
  remark(fmt::format("passed over {} {}, not checked", counted(count, noun), which));
}

void Ledger::enter_policy(const std::string& source, const std::vector<Failure>& objections, Items items) {
  outcome_.policy_met = objections.empty();
  if (objections.empty()) return;

  rejection_ = {Status::Invalid, fmt::format("{} is not accepted: {}", source, objections.front().reason)};
  Page page;
  for (const Failure& objection : objections) tell(page, {.label = {source}, .failure = &objection});
  if (items == Items::Unknown) ++page.counts_[static_cast<size_t>(Status::Invalid)];
  enter(page);
}

void Ledger::credit(const Judgement& judgement) {
  signers_of_each_ = judgement.names;
  signers_.insert(judgement.names.begin(), judgement.names.end());
}

void Ledger::close() {
  constexpr size_t most_named = 20;
  if (!signers_.empty()) {
    const size_t named = std::min(signers_.size(), most_named);
    const auto end = std::next(signers_.begin(), static_cast<ptrdiff_t>(named));
    remark(fmt::format("signed by {}{}", fmt::join(signers_.begin(), end, ", "),
                       named < signers_.size() ? fmt::format(" and {} more", signers_.size() - named) : ""));
  }
  reader_.finish();
}

void Ledger::excuse(Status status, const std::string& name, bool named_in_request) {
  Excused& excused = status == Status::Missing ? outcome_.missing_files : outcome_.extra_files;
  ++excused.count;
  if (named_in_request) excused.named.push_back(name);
}

}  // namespace pqsign
