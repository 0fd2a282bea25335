#include "engine/jobs/run/verdict.h"

#include <fmt/format.h>

namespace pqsign {
namespace {

class FailureSheet final : public VerdictReader::Sheet {
 public:
  explicit FailureSheet(std::vector<Failure>& all) : all_(all) {}

  void add(const Verdict& verdict) override {
    if (!verdict.is_echo) own_.push_back({verdict.failure->status, full_sentence(verdict), verdict.failure->hint});
  }

  void deliver() override {
    std::ranges::move(own_, std::back_inserter(all_));
    own_.clear();
  }

 private:
  std::vector<Failure>& all_;
  std::vector<Failure> own_;
};

}  // namespace

std::string sentence(const Verdict& verdict) {
  constexpr size_t longest_id = 200;
  const Label& label = verdict.label;
  const Failure& failure = *verdict.failure;
  if (label.path.empty() && label.line == 0) return failure.reason;
  if (label.items() > 1) return fmt::format("lines {} to {}: {}", label.line, label.last_line, failure.reason);
  if (label.path.empty() || label.is_in_path) {
    const std::string id = label.id.empty() ? "" : fmt::format(" (id {})", label.id.substr(0, longest_id));
    return fmt::format("{}{}line {}: {}{}", label.path, label.path.empty() ? "" : ": ", label.line, failure.reason, id);
  }
  const bool listed = label.line != 0 && failure.status == Status::Error;
  return fmt::format("{}: {}{}", label.path, failure.reason, listed ? fmt::format(" (line {})", label.line) : "");
}

std::string full_sentence(const Verdict& verdict) {
  if (!verdict.label.path.empty() || verdict.input.empty()) return sentence(verdict);
  return fmt::format("{}: {}", verdict.input, sentence(verdict));
}

void write_verdict_record(TextBuffer& out, const Verdict& verdict) {
  JsonWriter json = begin_record(out, verdict.label);
  json.name("status").word(name_of(verdict.failure != nullptr ? verdict.failure->status : Status::Ok));
  if (verdict.failure != nullptr) json.name("reason").text(verdict.failure->reason);
  if (verdict.key != nullptr) json.name("key_id").word(verdict.key->id);
  if (verdict.key != nullptr && !verdict.key->source.empty()) json.name("key_file").text(verdict.key->source);
  if (const SealedPeriod* period = verdict.period) {
    json.name("log")
        .text(period->log)
        .name("generation")
        .number(period->generation)
        .name("lines")
        .number(period->lines);
    json.name("from").text(period->from).name("to").text(period->to).name("closed").boolean(period->is_closed);
  }
  if (!verdict.signers.empty()) {
    json.name("signers").begin_array();
    for (const std::string_view name : verdict.signers) json.text(name);
    json.end_array();
  }
  json.end_object().end_line();
}

std::unique_ptr<VerdictReader::Sheet> FailureList::sheet() { return std::make_unique<FailureSheet>(failures_); }

}  // namespace pqsign
