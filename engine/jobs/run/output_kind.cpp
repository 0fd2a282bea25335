#include "engine/jobs/run/output_kind.h"

#include "formats/lists/record.h"
#include "formats/reports/report.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// False unless the line is a record for this use, of which `test` is true.
template <class Test>
bool is_record(std::string_view line, RecordParser::Use use, Test test) {
  SecretBytes padded(line.begin(), line.end());
  padded.resize(line.size() + line_padding);
  RecordParser parser(use);
  try {
    return test(parser.parse(as_text(padded).substr(0, line.size())));
  } catch (const Error&) {
    return false;
  }
}

bool has_message(std::string_view line) {
  return is_record(line, RecordParser::Use::Message, [](const Record& record) { return record.message || record.mu; });
}

bool is_list_entry(std::string_view line) {
  const auto names_item = [](const Record& record) { return record.signature && (record.path || record.line); };
  return is_record(line, RecordParser::Use::Entry, names_item) && !has_message(line);
}

bool is_signed_record(std::string_view line) {
  return is_record(line, RecordParser::Use::Entry, [](const Record& record) { return record.signature.has_value(); }) &&
         has_message(line);
}

// Secrets are looked for in the text, so that no parser copies one.
bool ends_with_secret(std::string_view line) {
  constexpr std::string_view name = R"("secret":")";
  const size_t start = line.rfind(name);
  return start != npos && line.ends_with(R"("})") && line.find('"', start + name.size()) == line.size() - 2;
}

bool is_encapsulation(std::string_view line) {
  return line.starts_with(R"({"key_id":")") && line.find(R"(","ciphertext":")") != npos && ends_with_secret(line);
}

bool is_decapsulation(std::string_view line) {
  return (line.starts_with(R"({"secret":)") || line.starts_with(R"({"id":)")) && ends_with_secret(line) &&
         line.find(R"("ciphertext":)") == npos;
}

// The lines that `older` begins with. The first is read whole, however long it is.
std::string_view first_lines(OlderFile& older) {
  constexpr size_t longest = longest_line + signature_allowance;
  while (!older.whole && older.start.size() <= longest && as_text(older.start).find('\n') == npos) {
    older.whole = !older.file.read_up_to(older.start, 2 * older.start.size());
  }
  const std::string_view text = as_text(older.start);
  return older.whole ? text : text.substr(0, text.rfind('\n') + 1);
}

OutputKind whole_text_kind(std::string what, const std::string& name, bool (*fits)(std::string_view)) {
  return {std::move(what), [name, fits](const OlderFile& older) -> std::optional<Objection> {
            if (older.whole && fits(as_text(older.start))) return std::nullopt;
            return Objection{"is not " + name};
          }};
}

OutputKind secrets_kind(const std::string& name, bool (*fits)(std::string_view)) {
  OutputKind kind = lines_kind("the secrets", name, fits);
  kind.readers = Output::Readers::Owner;
  return kind;
}

}  // namespace

bool is_error_record(std::string_view line) {
  const bool labelled = line.starts_with(R"({"path":)") || line.starts_with(R"({"line":)");
  return (labelled || line.starts_with(R"({"error":)")) && !has_message(line) &&
         is_record(line, RecordParser::Use::Entry, [](const Record& record) { return !record.error.empty(); });
}

OutputKind lines_kind(std::string what, const std::string& name, const std::function<bool(std::string_view)>& fits) {
  const auto objection = [name, fits](OlderFile& older) -> std::optional<Objection> {
    std::string_view text = first_lines(older);
    bool all_fit = !text.empty();
    while (all_fit && !text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(text.size(), line.size() + 1));
      all_fit = fits(line) || is_error_record(line);
    }
    return all_fit ? std::nullopt : std::optional(Objection{"is not " + name});
  };
  return {.what = std::move(what), .objection = objection, .keeps_partial = true};
}

OutputKind report_kind(const std::string& path) {
  return names_markdown(path) ? whole_text_kind("the report", "a pqsign report in Markdown", is_markdown_report)
                              : whole_text_kind("the report", "a pqsign report in JSON", is_json_report);
}

OutputKind chart_kind() { return whole_text_kind("the chart", "a chart of pqsign's", is_chart); }

OutputKind signature_list_kind() { return lines_kind("the signatures", "a list of signatures", is_list_entry); }

OutputKind signed_records_kind() { return lines_kind("the signatures", "a file of signed records", is_signed_record); }

OutputKind encapsulations_kind() { return secrets_kind("a file of encapsulated secrets", is_encapsulation); }

OutputKind decapsulations_kind() { return secrets_kind("a file of decapsulated secrets", is_decapsulation); }

}  // namespace pqsign
