#include "formats/text/encoding.h"

#include <cwchar>
#include <locale>

#include "engine/core/base/error.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// Not by iconv, which leaves a copy of the text, perhaps a key, in a buffer of its own.
SecretBytes from_utf16(ByteView marked) {
  const size_t high = marked[0] == 0xfe ? 0 : 1;  // where a unit has its high byte
  SecretVector<char16_t> units(marked.size() / 2 - 1);
  for (size_t i = 0; i < units.size(); ++i) {
    const ByteView unit = element(marked, i + 1, 2);
    units[i] = static_cast<char16_t>(unit[high] << 8 | unit[1 - high]);
  }

  SecretVector<char8_t> converted(3 * units.size());
  const char16_t* const end = units.data() + units.size();
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  std::mbstate_t state{};
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, units.data(), end, read, converted.data(), converted.data() + converted.size(), written);
  if (read != end || marked.size() % 2 != 0) {
    throw InputError("it begins as UTF-16 does, but is not valid UTF-16", "save the file as UTF-8");
  }
  return {converted.data(), written};
}

// In a list of names that end in NUL, a line break ends nothing.
void drop_marks(SecretBytes& text) {
  std::string_view rest = without_marks(as_text(text));
  const bool has_later_marks = rest.find(utf8_mark) != npos;
  const bool by_lines = has_later_marks && rest.find('\0') == npos;
  if (rest.size() == text.size() && !by_lines) return;

  SecretBytes plain;
  plain.reserve(text.size());
  while (!rest.empty()) {
    const size_t line_end = by_lines ? rest.find_first_of("\r\n") : npos;
    const std::string_view line = line_end == npos ? rest : rest.substr(0, line_end + 1);
    append(plain, as_bytes(line));
    rest = without_marks(rest.substr(line.size()));
  }
  text = std::move(plain);
}

}  // namespace

SecretBytes decode_text(SecretBytes file) {
  if (has_utf16_mark(as_text(file))) file = from_utf16(file);
  if (!file.empty()) drop_marks(file);
  return file;
}

SecretBytes decode_if_text(SecretBytes file) {
  if (!has_utf16_mark(as_text(file))) return is_utf8(as_text(file)) ? decode_text(std::move(file)) : std::move(file);
  try {
    return decode_text(file);
  } catch (const InputError&) {
    return file;
  }
}

bool has_utf16_mark(std::string_view start) { return start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"); }

std::string_view without_marks(std::string_view line) {
  while (line.starts_with(utf8_mark)) line.remove_prefix(utf8_mark.size());
  return line;
}

}  // namespace pqsign
