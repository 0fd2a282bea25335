#include "engine/jobs/run/output_kind.h"

#include "formats/lists/record.h"
#include "formats/lists/record_shapes.h"
#include "formats/reports/report.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// The whole lines that `older` now begins with. The first is read to its end, however long it is.
std::string_view first_lines(OlderFile& older) {
  constexpr size_t longest = longest_line + signature_allowance;
  while (!older.whole && older.start.size() <= longest && as_text(older.start).find('\n') == npos) {
    older.whole = !older.file.read_up_to(older.start, 2 * older.start.size() + (size_t{1} << 20));
  }
  const std::string_view text = as_text(older.start);
  return older.whole ? text : text.substr(0, text.rfind('\n') + 1);
}

std::optional<ReasonToKeep> reason_in_lines(std::string_view text, const ReasonInLine& of_line) {
  if (text.empty()) return of_line(text);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (is_blank(line) || is_error_record(without_marks(line))) continue;
    if (auto reason = of_line(without_marks(line))) return reason;
  }
  return std::nullopt;
}

OutputKind whole_text_kind(std::string what, const std::string& name, bool (*fits)(std::string_view)) {
  return {std::move(what), [name, fits](const OlderFile& older) -> std::optional<ReasonToKeep> {
            if (older.whole && fits(as_text(older.start))) return std::nullopt;
            return ReasonToKeep{"is not " + name};
          }};
}

OutputKind records_kind(std::string what, const std::string& name, bool (*fits)(std::string_view)) {
  return lines_kind(std::move(what), [name, fits](std::string_view line) {
    return fits(line) ? std::nullopt : std::optional(ReasonToKeep{"is not " + name});
  });
}

OutputKind secrets_kind(const std::string& name, bool (*fits)(std::string_view)) {
  OutputKind kind = records_kind("the secrets", name, fits);
  kind.readers = Output::Readers::Owner;
  return kind;
}

}  // namespace

SecretBytes OlderFile::take_up_to(size_t limit) {
  if (!whole) whole = !file.read_up_to(start, limit + 1);
  return decode_if_text(std::move(start));
}

OutputKind lines_kind(std::string what, const ReasonInLine& of_line, LinesAsked asked) {
  const auto reason_to_keep = [of_line, asked](OlderFile& older) -> std::optional<ReasonToKeep> {
    std::string_view text = first_lines(older);
    for (;;) {
      if (auto reason = reason_in_lines(text, of_line)) return reason;
      if (older.whole || asked == LinesAsked::First) return std::nullopt;
      older.start.erase(older.start.begin(), older.start.begin() + std::ssize(text));
      text = first_lines(older);
      if (older.start.empty()) return std::nullopt;
    }
  };
  return {.what = std::move(what), .reason_to_keep = reason_to_keep, .keeps_partial = true};
}

OutputKind report_kind(const std::string& path) {
  return names_markdown(path) ? whole_text_kind("the report", "a pqsign report in Markdown", is_markdown_report)
                              : whole_text_kind("the report", "a pqsign report in JSON", is_json_report);
}

OutputKind chart_kind() { return whole_text_kind("the chart", "a chart of pqsign's", is_chart); }

OutputKind signature_list_kind() {
  return records_kind("the signatures", "a list of signatures on files", is_entry_for_file);
}

OutputKind encapsulations_kind() { return secrets_kind("a file of encapsulated secrets", is_encapsulation); }

OutputKind decapsulations_kind() { return secrets_kind("a file of decapsulated secrets", is_decapsulation); }

}  // namespace pqsign
