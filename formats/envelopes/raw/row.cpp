#include "formats/envelopes/raw/row.h"

#include "engine/core/scheme/signature.h"
#include "formats/envelopes/file_format.h"
#include "formats/envelopes/raw/signature_file.h"
#include "formats/envelopes/recognition.h"
#include "formats/keys/der.h"
#include "formats/lists/checksum_list_check.h"

namespace pqsign::raw {
namespace {

class Wrapper final : public FileWrapper {
 public:
  void ask(Content& content, const Signing& signing) override {
    hash_ = content.hashes.size();
    content.hashes.emplace_back(signing.keys.front()->key, signing.framing, ByteView(), signing.options);
  }

  Message message(const Content& content, size_t /*key*/) override { return Message::hashed(content.hashes[hash_]); }

  Bytes wrap(std::span<const ByteView> signatures) override { return {signatures[0].begin(), signatures[0].end()}; }

 private:
  size_t hash_ = 0;
};

class Opener final : public FileOpener {
 public:
  std::optional<Failure> open(Bytes stored, Content& /*content*/, Opened& opened) override {
    signature_ = std::move(stored);
    opened.claims.push_back({.signature = signature_, .signs_content = true});
    return std::nullopt;
  }

 private:
  Bytes signature_;
};

// A longer file is no signature, whole or cut short.
Bytes decode_unless_too_long(Algorithms algorithms, ByteView file) {
  return file.size() < largest_signature_file ? decode_signature_file(algorithms, file)
                                              : Bytes(file.begin(), file.end());
}

// RSA's and EdDSA's have these lengths, and ECDSA's is a short sequence in DER.
bool could_be_classical(ByteView signature) {
  constexpr std::array<size_t, 6> sizes = {64, 114, 128, 256, 384, 512};
  ByteView rest = signature;
  return std::ranges::count(sizes, signature.size()) > 0 || (take_content(rest, DerTag::Sequence) && rest.empty());
}

// Archives, programs and images are noise too, after their first bytes.
bool has_well_known_start(std::string_view file) {
  constexpr std::array<std::string_view, 10> marks = {
      "\x1f\x8b\x08", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "BZh",  "PK\x03\x04",
      "\177ELF",      "\x89PNG",     "\xff\xd8\xff",     "%PDF", "\x04\x22\x4d\x18"};
  return std::ranges::any_of(marks, [&](std::string_view mark) { return file.starts_with(mark); });
}

// The start of a bare signature is noise, or base64 that has lost its line end. Another tool's signature is no damage.
bool could_be_cut_short(const Catalogue& catalogue, ByteView file, ByteView content, const Keyring& keys) {
  const auto is_longer = [&](const Algorithm* algorithm) { return algorithm->signature_size > content.size(); };
  const std::string_view text = as_text(file);
  const auto is_digit = [](unsigned char c) { return std::isalnum(c) != 0 || c == '+' || c == '/'; };
  return std::ranges::any_of(keys.algorithms(), is_longer) && (!is_utf8(text) || std::ranges::all_of(text, is_digit)) &&
         recognise(catalogue, file) == nullptr && !foreign_signature(content) && !could_be_classical(content) &&
         !has_well_known_start(text);
}

class Format final : public FileFormat {
 public:
  explicit Format(const FormatSettings& settings) : catalogue_(settings.catalogue), base64_(settings.as_text) {}

  std::unique_ptr<FileWrapper> wrapper() const override { return std::make_unique<Wrapper>(); }
  std::unique_ptr<FileOpener> opener() const override { return std::make_unique<Opener>(); }

  bool is_text() const override { return base64_; }
  std::string encode(ByteView stored) const override { return encode_signature_file(stored, base64_); }
  Bytes decode(ByteView file) const override { return decode_unless_too_long(catalogue_.algorithms, file); }

  std::optional<ReasonToKeep> reason_to_keep(ByteView older, Name name, const Keyring& keys) const override {
    const Bytes content = decode(older);
    if (algorithm_of_signature(catalogue_.algorithms, content) == nullptr) {
      const std::string reason =
          "is not a pqsign signature: it is " +
          describe_signature(catalogue_, recognise(catalogue_, content) != nullptr ? ByteView(content) : older);
      ReasonToKeep kept = name == Name::ItemsOwn ? keep_signature_file(reason) : ReasonToKeep{reason};
      kept.is_damage = could_be_cut_short(catalogue_, older, content, keys);
      return kept;
    }

    const auto is_one = [&](const Algorithm* each) {
      return each->signs() && each->bound_to.empty() && is_well_formed_signature(*each, content);
    };
    if (name == Name::ItemsOwn || std::ranges::any_of(catalogue_.algorithms, is_one)) return std::nullopt;
    return ReasonToKeep{"is not a pqsign signature, though it has the length of one"};
  }

 private:
  const Catalogue catalogue_;
  const bool base64_;
};

bool recognises(const Catalogue& catalogue, ByteView start) {
  return algorithm_of_signature(catalogue.algorithms, decode_unless_too_long(catalogue.algorithms, start)) != nullptr;
}

void describe(const Catalogue& catalogue, Specimen& file, TextBuffer& out) {
  const Bytes signature = decode_signature_file(catalogue.algorithms, file.start());
  const bool is_binary = as_text(file.start()).starts_with(as_text(signature));

  JsonWriter json(out);
  json.begin_object().name("type").word("signature");
  json.name("alg").word(names_for_signature(catalogue.algorithms, signature)).name("bytes").number(signature.size());
  json.name("encoding").word(is_binary ? "raw" : "base64").end_object().end_line();
}

}  // namespace

constexpr Envelope row = {
    .format = "raw",
    .noun = "a raw signature",
    .how_to_read = "give {--format} raw, which is the default",
    .files = make_format<FileFormat, Format>,
    .extension = ".sig",
    .largest = largest_signature_file,
    .is_bare = true,
    .takes_mode = true,
    .mismatch_hint = mismatch_in_a_mode,
    .recognises = recognises,
    .describe = describe,
    .is_signed_text = is_checksum_list,
    .signed_text = "a checksum list",
};

}  // namespace pqsign::raw
