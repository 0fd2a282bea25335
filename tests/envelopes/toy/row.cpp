#include "tests/envelopes/toy/row.h"

#include <sstream>

#include "formats/envelopes/file_format.h"
#include "formats/envelopes/recognition.h"

namespace pqsign::toy_format {
namespace {

constexpr std::array<FormatOption, 1> options = {{{"--label", "WORD", "For toy: sign this word too"}}};

struct ToyFile {
  std::string label;
  std::vector<std::pair<std::string, Bytes>> signatures;
};

const DigestAlgorithm& toy_digest() { return *find_digest("sha256"); }

bool is_toy(ByteView start) { return as_text(start).starts_with("toy "); }

ToyFile parse(ByteView text) {
  std::istringstream words{std::string(as_text(text).substr(3))};
  ToyFile file;
  words >> file.label;
  for (std::string key_id, base64; words >> key_id >> base64;) {
    from_base64(base64, file.signatures.emplace_back(key_id, Bytes()).second);
  }
  return file;
}

std::string signed_text(const std::string& label, const Content& content) {
  return "toy " + label + " " + to_hex(content.digest(toy_digest()).view());
}

class Wrapper final : public FileWrapper {
 public:
  explicit Wrapper(std::string label) : label_(std::move(label)) {}

  void ask(Content& content, const Signing& signing) override {
    keys_ = signing.keys;
    content.ask_for(toy_digest());
  }

  Message message(const Content& content, size_t /*key*/) override {
    text_ = signed_text(label_, content);
    return Message::whole(as_bytes(text_));
  }

  Bytes wrap(std::span<const ByteView> signatures) override {
    TextBuffer text;
    text += "toy " + label_ + "\n";
    for (size_t i = 0; i < keys_.size(); ++i) {
      text += keys_[i]->id + " ";
      append_base64(text, signatures[i]);
      text += "\n";
    }
    return {text.view().begin(), text.view().end()};
  }

 private:
  const std::string label_;
  std::span<const KnownKey* const> keys_;
  std::string text_;
};

class Opener final : public FileOpener {
 public:
  explicit Opener(const Catalogue& catalogue) : catalogue_(catalogue) {}

  std::optional<Failure> open(Bytes stored, Content& content, Opened& opened) override {
    if (!is_toy(stored)) return in_another_format(catalogue_, stored, row);
    file_ = parse(stored);
    for (const auto& [key_id, signature] : file_.signatures) opened.claims.push_back({signature, key_id});
    content.ask_for(toy_digest());
    return std::nullopt;
  }

  void complete(const Content& content, Opened& opened) override {
    text_ = signed_text(file_.label, content);
    for (Claim& claim : opened.claims) claim.message = Message::whole(as_bytes(text_));
  }

 private:
  const Catalogue catalogue_;
  ToyFile file_;
  std::string text_;
};

class Format final : public FileFormat {
 public:
  explicit Format(const FormatSettings& settings) : catalogue_(settings.catalogue) {
    for (const std::string& label : settings.mode.values_of("--label")) label_ = label;
  }

  std::unique_ptr<FileWrapper> wrapper() const override { return std::make_unique<Wrapper>(label_); }
  std::unique_ptr<FileOpener> opener() const override { return std::make_unique<Opener>(catalogue_); }
  bool is_text() const override { return true; }

  std::optional<ReasonToKeep> reason_to_keep(ByteView older, Name /*name*/, const Keyring& keys) const override {
    if (!is_toy(older)) return keep_signature_file("is not a toy signature");
    for (const auto& [key_id, signature] : parse(older).signatures) {
      if (keys.find(key_id) == nullptr) return signed_by_another(key_id);
    }
    return std::nullopt;
  }

 private:
  const Catalogue catalogue_;
  std::string label_ = "plain";
};

void describe(const Catalogue& /*catalogue*/, Specimen& specimen, TextBuffer& out) {
  const ToyFile file = parse(specimen.take_all());
  JsonWriter json(out);
  json.begin_object().name("type").word("toy signature").name("label").text(file.label);
  json.name("signers").number(file.signatures.size()).end_object().end_line();
}

}  // namespace

constexpr Envelope row = {
    .format = "toy",
    .noun = "a toy signature",
    .how_to_read = "{--format} toy reads it",
    .options = options,
    .files = make_format<FileFormat, Format>,
    .extension = ".toy",
    .largest = size_t{1} << 20,
    .most_signers = 4,
    .recognises = [](const Catalogue& /*catalogue*/, ByteView start) { return is_toy(start); },
    .describe = describe,
};

}  // namespace pqsign::toy_format
