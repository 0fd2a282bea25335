#include "engine/jobs/inspect/specimen_file.h"

#include "engine/core/scheme/signature.h"
#include "engine/keys/sources.h"
#include "formats/lists/record.h"
#include "formats/lists/record_shapes.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace {

// A last line stays, whatever it is.
size_t size_of_leading_errors(std::string_view text) {
  size_t size = 0;
  for (size_t end = 0; (end = text.find('\n', size)) < text.size() - 1; size = end + 1) {
    if (!is_error_record(text.substr(size, end - size))) break;
  }
  return size;
}

}  // namespace

SpecimenFile::SpecimenFile(const std::string& source, Algorithms algorithms, const Keyring& known)
    : algorithms_(algorithms), known_(known) {
  if (const auto variable = after("env:", source)) {
    read_ = read_variable(*variable, IfEmpty::Refuse);
  } else {
    file_ = open_source(source);
    read_start();
  }
  start_ = decode_if_text(read_);
  failed_items_ = size_of_leading_errors(as_text(start_));
}

// Until it holds a whole line that is not blank, or is too long to be a record.
void SpecimenFile::read_start() {
  constexpr size_t short_file = size_t{256} << 10;  // any signature, in any form
  more_ = file_.read_up_to(read_, short_file);
  if (has_utf16_mark(as_text(read_))) read_rest();

  while (more_ && read_.size() <= longest_line + signature_allowance && trimmed(as_text(read_)).find('\n') == npos) {
    more_ = file_.read_up_to(read_, 2 * read_.size());
  }
}

void SpecimenFile::read_rest() {
  constexpr size_t largest_stream = size_t{1} << 30;
  if (!std::exchange(more_, false)) return;
  file_.read_rest(read_, S_ISREG(file_.status().st_mode) ? largest_key_file : largest_stream);
}

SecretBytes SpecimenFile::take_all() {
  read_rest();
  return decode_if_text(std::move(read_));
}

void SpecimenFile::for_each_piece(const std::function<void(std::string_view)>& take) {
  take(as_text(start_));
  for (SecretBytes buffer(size_t{1} << 20); more_;) {
    const size_t size = file_.read_some(buffer);
    take(as_text(buffer).substr(0, size));
    more_ = size > 0;
  }
}

uint64_t SpecimenFile::count_lines() {
  uint64_t lines = 0;
  uint64_t line_ends_since = 1;
  for_each_piece([&](std::string_view piece) {
    const std::string_view bare = trimmed(piece);
    const auto ends_in = [](std::string_view part) { return static_cast<uint64_t>(std::ranges::count(part, '\n')); };
    if (bare.empty()) return void(line_ends_since += lines == 0 ? 0 : ends_in(piece));
    const size_t start = lines == 0 ? bare.data() - piece.data() : 0;
    const size_t end = bare.data() + bare.size() - piece.data();
    lines += line_ends_since + ends_in(piece.substr(start, end - start));
    line_ends_since = ends_in(piece.substr(end));
  });
  return lines;
}

// The algorithm is told by the signature's form alone.
void SpecimenFile::write_signer(JsonWriter& json, ByteView signature, std::string_view key_id) const {
  const auto found = std::ranges::find_if(algorithms_, [&](const Algorithm* algorithm) {
    return algorithm->signs() && could_be_signature(*algorithm, signature);
  });
  json.name("alg").word(found == algorithms_.end() ? "unknown" : (*found)->name).name("key_id").text(key_id);
  if (const KnownKey* key = known_.find(key_id)) json.name("key_file").text(key->source);
}

}  // namespace pqsign
