// One line of JSON Lines: a record, an entry of a signature list, or a line of a manifest.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/keys/keyring.h"
#include "formats/text/json_writer.h"
#include "formats/text/text_buffer.h"

namespace pqsign {

constexpr size_t longest_line = size_t{64} << 20;
constexpr size_t signature_allowance = size_t{128} << 10;  // more than signing adds to a record or a manifest's entry
constexpr int deepest_nesting = 256;

// The parser may read, and ignores, this many bytes after a line.
constexpr size_t line_padding = 64;

// The fields that pqsign knows, decoded. They may point into the line, and last until the parser's next one.
struct Record {
  std::optional<ByteView> message;
  std::optional<ByteView> mu;
  std::optional<ByteView> context;
  std::optional<ByteView> signature;
  std::optional<ByteView> public_key;
  std::optional<ByteView> ciphertext;
  std::optional<std::string_view> path;
  std::optional<std::string_view> key_id;
  std::optional<std::string_view> alg;
  std::optional<uint64_t> line;
  std::optional<ByteView> certificate;
  // In a record that asks for a certificate.
  std::optional<ByteView> request;
  std::optional<std::string_view> subject;
  std::optional<std::span<const std::string_view>> names;
  std::string_view id;        // as JSON, within the line itself; empty if there is none
  std::string_view error;     // the same
  std::string_view exp, nbf;  // the same, in a token's claims
};

class RecordParser {
 public:
  // What a line is decides which fields have a meaning. The others are any JSON, and are left alone.
  enum class Use { Message, MessageAndKey, Entry, Ciphertext, Claims, Application, Certificate };

  explicit RecordParser(Use use);
  RecordParser(RecordParser&&) noexcept;
  ~RecordParser();

  // Checks the whole line, which line_padding readable bytes must follow. Throws Error.
  const Record& parse(std::string_view line);

  // After an Error, the line's `id` if it could be read.
  std::string_view id() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

// How an output names an item: by `path` if there is one, else by `line`.
struct Label {
  std::string_view path;
  uint64_t line = 0;
  std::string_view id;      // as JSON
  uint64_t last_line = 0;   // if it names all the items from `line` to this one
  bool is_in_path = false;  // the item is one of that file's, which has the line; a manifest's item is the file

  uint64_t items() const { return last_line == 0 ? 1 : last_line - line + 1; }
};

// Begins the object of one line of output, with the label's fields if it has any.
JsonWriter begin_record(TextBuffer& out, const Label& label);

void write_list_entry(TextBuffer& out, const Label& label, const KnownKey& key, ByteView signature);

// For a record or an entry that has an `error` in place of a signature.
InputError never_signed(const Record& record);

// For a record that would be written back.
inline InputError gives_key_away() { return InputError("the record holds a private key, which would be given away"); }

// What stands in an output of records for an item that has failed.
void write_error_record(TextBuffer& out, const Label& label, std::string_view reason);

}  // namespace pqsign
