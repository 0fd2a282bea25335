#include "formats/lists/record_shapes.h"

#include "engine/core/base/error.h"
#include "formats/lists/record.h"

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

// Secrets are looked for in the text, so that no parser copies one.
bool ends_with_secret(std::string_view line) {
  constexpr std::string_view name = R"("secret":")";
  const size_t start = line.rfind(name);
  return start != npos && line.ends_with(R"("})") && line.find('"', start + name.size()) == line.size() - 2;
}

}  // namespace

bool is_entry_for_file(std::string_view line) {
  const auto names_file = [](const Record& record) { return record.signature && record.path; };
  return is_record(line, RecordParser::Use::Entry, names_file) && !has_message(line);
}

bool is_entry_for_line(std::string_view line) {
  const auto names_line = [](const Record& record) { return record.signature && record.line && !record.path; };
  return is_record(line, RecordParser::Use::Entry, names_line) && !has_message(line);
}

bool is_signed_record(std::string_view line) {
  return is_record(line, RecordParser::Use::Entry, [](const Record& record) { return record.signature.has_value(); }) &&
         has_message(line);
}

bool is_encapsulation(std::string_view line) {
  return line.starts_with(R"({"key_id":")") && line.find(R"(","ciphertext":")") != npos && ends_with_secret(line);
}

bool is_decapsulation(std::string_view line) {
  return (line.starts_with(R"({"secret":)") || line.starts_with(R"({"id":)")) && ends_with_secret(line) &&
         line.find(R"("ciphertext":)") == npos;
}

bool is_error_record(std::string_view line) {
  const bool labelled = line.starts_with(R"({"path":)") || line.starts_with(R"({"line":)");
  return (labelled || line.starts_with(R"({"error":)")) && !has_message(line) &&
         is_record(line, RecordParser::Use::Entry, [](const Record& record) { return !record.error.empty(); });
}

}  // namespace pqsign
