// A format's row: all that the rest of the program knows about one way to keep signatures. The rows are in table.cpp.
//
// An envelope works on bytes and digests. It opens no file, holds no private key, and decides nothing about trust.
#pragma once

#include <functional>
#include <memory>

#include "engine/core/base/error.h"
#include "formats/envelopes/mode.h"
#include "formats/keys/keyring.h"
#include "formats/stamps/stamp.h"
#include "formats/text/json_writer.h"

namespace pqsign {

class BundleFormat;
class FileFormat;
class LineFormat;
struct KeyFormat;
struct Envelope;

using Envelopes = std::span<const Envelope* const>;

// The schemes and the formats that a caller works with.
struct Catalogue {
  Algorithms algorithms;
  Envelopes envelopes;
};

// What a job signs or verifies.
enum class Subject { Files, Lines, Records, Bundle, Seal, ClearText };

// An option that only one format has. Its values are in Mode::format_options.
struct FormatOption {
  enum class Use { Signing, SigningAndVerifying };

  const char* name;
  const char* placeholder;
  const char* description;
  Use use = Use::Signing;
  bool repeatable = false;
  bool names_keys = false;               // its value is a source of public keys, and so an input of the job
  const char* needed_to_sign = nullptr;  // if it is, the hint for a request that lacks it
  void (*check)(std::span<const std::string> values) = nullptr;  // throws RequestError
};

// A job's choices, as a format sees them. The mode must outlive whatever is made from them.
struct FormatSettings {
  Catalogue catalogue;
  const Mode& mode;
  bool as_text = false;    // signature files are to be text
  bool in_list = false;    // the signatures lie in a list, apart from their items
  bool own_keys = false;   // each item brings the key to verify it with
  bool resigning = false;  // each item has a signature, by any key, that is verified and then replaced
};

// Why an older file is not ours to replace.
struct ReasonToKeep {
  std::string reason;  // completes "will not replace FILE, which ..."
  Hint hint = "give the output another name, or replace the file with {--force}";
  bool is_damage = false;  // it is what a crash may leave of such an output, which a run that resumes may mend
};

// What every format that signs items one by one can say about a job's keys. Both calls throw Error.
class ItemFormat {
 public:
  using ReadKeySource = std::function<SecretBytes(const std::string& source)>;

  virtual ~ItemFormat() = default;

  // One of these comes before any item. Trusted keys that the format has no use for are merely unneeded.
  virtual void prepare_signing(const Keyring& /*keys*/, const ReadKeySource& /*read*/) {}
  virtual void prepare_verifying(const Keyring& /*keys*/) {}
};

// A file that `inspect` was given, of which only as much is read as is needed. It is text in UTF-8, or else binary.
class Specimen {
 public:
  // All of a short file, and at least the first line of a longer one.
  virtual ByteView start() const = 0;

  // Only one of these three may be called, and once.
  virtual SecretBytes take_all() = 0;
  virtual uint64_t count_lines() = 0;  // from the first that is not blank to the last
  virtual void for_each_piece(const std::function<void(std::string_view)>& take) = 0;

  // Writes the members that say whose a signature seems to be.
  virtual void write_signer(JsonWriter& json, ByteView signature, std::string_view key_id) const = 0;

 protected:
  ~Specimen() = default;
};

struct Envelope {
  std::string_view format;  // the value of --format that chooses it, for a subject that it serves
  std::string_view noun;    // "a CMS signature"
  const char* how_to_read;  // the hint for someone who gave one to a job of another format
  std::span<const FormatOption> options;

  // It serves a subject if it has a way to make the format for that.
  std::unique_ptr<FileFormat> (*files)(const FormatSettings&) = nullptr;
  std::unique_ptr<LineFormat> (*lines)(const FormatSettings&) = nullptr;
  std::unique_ptr<LineFormat> (*records)(const FormatSettings&) = nullptr;
  std::unique_ptr<BundleFormat> (*bundles)(const FormatSettings&) = nullptr;
  bool seals = false;
  std::unique_ptr<FileFormat> (*clear_texts)(const FormatSettings&) = nullptr;  // what is stored holds the text too

  std::string_view extension;       // of its signature files
  std::string_view text_extension;  // of those that are text, if it is another; what two files store can be joined
  size_t largest = 0;               // of one such file, or of a bundle

  // If its signatures lie within the files that they sign, and it has no signature files: how those files' names end.
  std::string_view within;

  size_t most_signers = 1;  // of one item
  bool is_bare = false;     // it stores the signature and no more, which can then lie in a list
  bool takes_mode = false;  // a context or a pre-hash; other formats fix what is signed
  bool holds_values = false;
  bool holds_certificates = false;  // its claims have their signers'
  ClassicalKeys classical_keys = ClassicalKeys::Refused;
  const KeyFormat* own_keys = nullptr;  // if it takes keys of a family of its own, and no others
  bool is_salted = false;               // what a key signs differs each time, whatever the file
  bool every_claim_counts = false;      // each names its key, so one that fails under a trusted key fails the item
  bool is_irreplaceable = false;        // no output may take its place, even by force

  // For an item on which no trusted key has a valid signature.
  std::string_view mismatch = "the signature does not match";
  const char* mismatch_hint = "the content or the signature has changed, or the key is not the signer's";

  // Whether a file that begins so, as Specimen::start() gives it, is one of these.
  bool (*recognises)(const Catalogue&, ByteView start);

  // Writes an object for each thing that the file holds, each on a line. Throws Error.
  void (*describe)(const Catalogue&, Specimen&, TextBuffer& out);

  // Whether a bare signature on this message could be passed off as one of its own, and what it would then be on. It
  // is asked for each line of a stream, so it must be quick to say no.
  bool (*is_signed_text)(ByteView message) = nullptr;
  std::string_view signed_text;  // "a token"

  // If it has a place for time stamps: the file, in the same form, with a stamp for each signature. Throws Error.
  TextBuffer (*add_stamps)(const Catalogue&, SecretBytes file, const StampSource&) = nullptr;

  bool serves(Subject subject) const;
  bool signs_within() const { return !within.empty(); }
  KeysTaken keys_taken() const;
};

// For a row, which makes each of its formats from a job's settings.
template <class Interface, class Format>
std::unique_ptr<Interface> make_format(const FormatSettings& settings) {
  return std::make_unique<Format>(settings);
}

// For a row that takes a mode.
inline constexpr const char* mismatch_in_a_mode =
    "the content or the signature has changed, or the key, {--context} or {--prehash} is not the signer's";

// Throws RequestError, which says what the format is for, if it has no row for that subject.
const Envelope& envelope_for(Envelopes envelopes, std::string_view format, Subject subject);

// The same, or null.
const Envelope* find_envelope(Envelopes envelopes, std::string_view format, Subject subject);

// Each once, in the table's order.
std::vector<std::string> format_names(Envelopes envelopes);

// For an item's own context, which is an Error if the envelope has no place for one.
void check_own_context(const Envelope& envelope, std::optional<ByteView> context);

}  // namespace pqsign
