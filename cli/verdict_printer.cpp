#include "cli/verdict_printer.h"

#include "cli/log.h"

namespace pqsign {

class VerdictPrinter::PrintedSheet final : public Sheet {
 public:
  explicit PrintedSheet(VerdictPrinter& printer) : printer_(printer) {}

  void add(const Verdict& verdict) override {
    if (printer_.json_) write_verdict_record(results_, verdict);
    if (verdict.failure == nullptr || verdict.is_echo) return;
    const bool is_result = printer_.failures_ == Failures::AreResults;
    if (is_result && !printer_.json_) results_ += printable(sentence(verdict)) + '\n';
    logged_.emplace_back(is_result ? "" : full_sentence(verdict), verdict.failure->hint);
  }

  void deliver() override {
    if (results_.size() > 0) printer_.print_results(results_.view());
    results_.truncate(0);
    for (const auto& [message, hint] : logged_) log::error(message, hint);
    logged_.clear();
  }

 private:
  VerdictPrinter& printer_;
  TextBuffer results_;
  std::vector<std::pair<std::string, Hint>> logged_;
};

std::unique_ptr<VerdictReader::Sheet> VerdictPrinter::sheet() { return std::make_unique<PrintedSheet>(*this); }

VerdictReader::Printing VerdictPrinter::printing() const {
  return json_ ? Printing::Records : failures_ == Failures::AreResults ? Printing::Failures : Printing::Nothing;
}

void VerdictPrinter::print_results(std::string_view text) {
  if (!output_) output_.emplace("-", environment_.cancellation, Output::Readers::Usual);
  environment_.listener.before_results();
  output_->write(text);
}

void VerdictPrinter::finish() {
  if (output_) output_->commit();
}

}  // namespace pqsign
