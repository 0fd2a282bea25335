#include "formats/envelopes/ssh/row.h"

#include <fmt/format.h>

#include "formats/envelopes/file_format.h"
#include "formats/envelopes/recognition.h"
#include "formats/envelopes/ssh/sshsig.h"
#include "formats/keys/openssh.h"

namespace pqsign::sshsig {
namespace {

constexpr const char* namespace_option = "--namespace";
constexpr const char* key_type_option = "--ssh-key-type";

void check_namespace(std::span<const std::string> values) {
  if (values.front().size() <= longest_ssh_namespace) return;
  throw RequestError(fmt::format("a namespace has from 1 byte to the limit of {}", longest_ssh_namespace));
}

void check_key_type(std::span<const std::string> values) {
  if (std::ranges::count(ssh_key_types, values.front()) > 0) return;
  throw RequestError(fmt::format("an OpenSSH key's type is {} or {}", ssh_key_types[0], ssh_key_types[1]));
}

constexpr std::array<FormatOption, 2> options = {{{.name = namespace_option,
                                                   .placeholder = "NAME",
                                                   .description = "Of an ssh signature (default: file)",
                                                   .use = FormatOption::Use::SigningAndVerifying,
                                                   .check = check_namespace},
                                                  {.name = key_type_option,
                                                   .placeholder = "NAME",
                                                   .description = "For ssh: the name to write for the key's type",
                                                   .check = check_key_type}}};

class Wrapper final : public FileWrapper {
 public:
  Wrapper(std::string_view name_space, std::string_view key_type) : name_space_(name_space), key_type_(key_type) {}

  void ask(Content& content, const Signing& signing) override {
    key_ = signing.keys.front();
    content.ask_for(digest_);
  }

  Message message(const Content& content, size_t /*key*/) override {
    signed_data_ = ssh_signed_data(name_space_, content.digest(digest_));
    return Message::whole(signed_data_);
  }

  Bytes wrap(std::span<const ByteView> signatures) override {
    const std::string_view type = ssh_key_type(key_->algorithm(), key_->names, key_type_);
    const SecretBytes text = write_ssh_signature(type, key_->key.public_key, name_space_, digest_, signatures.front());
    return {text.begin(), text.end()};
  }

 private:
  std::string_view name_space_;
  std::string_view key_type_;
  const DigestAlgorithm& digest_ = *find_digest("sha512");
  const KnownKey* key_ = nullptr;
  Bytes signed_data_;
};

class Opener final : public FileOpener {
 public:
  // A job that asks for one name of the key's type takes no other, so that resuming it writes those again.
  Opener(const Catalogue& catalogue, std::string_view name_space, std::string_view key_type)
      : catalogue_(catalogue), name_space_(name_space), key_type_(key_type) {}

  std::optional<Failure> open(Bytes stored, Content& content, Opened& opened) override {
    if (!looks_like_ssh_signature(stored)) return in_another_format(catalogue_, stored, row);
    try {
      parsed_ = parse_ssh_signature(catalogue_.algorithms, stored);
    } catch (const Error& error) {
      return unreadable_signature(error);
    }

    if (parsed_.algorithm == nullptr) {
      return Failure{Status::Invalid,
                     fmt::format("the signature is by a key of the type {}, which pqsign lacks", parsed_.key_type)};
    }
    if (!key_type_.empty() && parsed_.key_type != key_type_) {
      return Failure{Status::Invalid,
                     fmt::format("the key's type is written as {}, not {}", parsed_.key_type, key_type_)};
    }
    if (parsed_.name_space != name_space_) {
      return Failure{
          Status::Invalid,
          fmt::format("the signature's namespace is '{}', not '{}'", excerpt(parsed_.name_space), name_space_),
          "if that is the use that you mean to check, name it with {--namespace}"};
    }

    content.ask_for(*parsed_.digest);
    opened.terms.name_space = name_space_;
    opened.claims.push_back({.signature = parsed_.signature, .key_id = parsed_.key_id});
    return std::nullopt;
  }

  void complete(const Content& content, Opened& opened) override {
    signed_data_ = ssh_signed_data(name_space_, content.digest(*parsed_.digest));
    opened.claims.front().message = Message::whole(signed_data_);
  }

 private:
  const Catalogue& catalogue_;
  std::string_view name_space_;
  std::string_view key_type_;
  SshSignature parsed_;
  Bytes signed_data_;
};

bool has_ssh_type(const Algorithm* algorithm) { return !ssh_key_type(*algorithm).empty(); }

[[noreturn]] void refuse(const Algorithm& algorithm) {
  throw RequestError(fmt::format("an OpenSSH signature cannot be had with {}", algorithm.name),
                     "'pqsign keygen --alg ml-dsa-44-ed25519' makes a key that OpenSSH knows");
}

class Format final : public FileFormat {
 public:
  explicit Format(const FormatSettings& settings) : catalogue_(settings.catalogue), resigning_(settings.resigning) {
    for (const std::string& given : settings.mode.values_of(namespace_option)) name_space_ = given;
    for (const std::string& given : settings.mode.values_of(key_type_option)) key_type_ = given;
  }

  void prepare_signing(const Keyring& keys, const ReadKeySource& /*read*/) override {
    for (const Algorithm* algorithm : keys.algorithms()) {
      if (!has_ssh_type(algorithm)) refuse(*algorithm);
    }
  }

  void prepare_verifying(const Keyring& keys) override {
    const Algorithms algorithms = keys.algorithms();
    if (!algorithms.empty() && std::ranges::none_of(algorithms, has_ssh_type)) refuse(*algorithms.front());
  }

  std::unique_ptr<FileWrapper> wrapper() const override { return std::make_unique<Wrapper>(name_space_, key_type_); }
  std::unique_ptr<FileOpener> opener() const override {
    return std::make_unique<Opener>(catalogue_, name_space_, resigning_ ? std::string_view() : key_type_);
  }

  bool is_text() const override { return true; }

  std::optional<ReasonToKeep> reason_to_keep(ByteView older, Name /*name*/, const Keyring& keys) const override {
    if (!looks_like_ssh_signature(older)) return keep_signature_file("is not an OpenSSH signature");
    try {
      const SshSignature parsed = parse_ssh_signature(catalogue_.algorithms, older);
      if (resigning_ || keys.find(parsed.key_id) != nullptr) return std::nullopt;
      return signed_by_another(parsed.algorithm != nullptr ? parsed.key_id : "of the type " + parsed.key_type);
    } catch (const Error& error) {
      return keep_unreadable(error);
    }
  }

 private:
  const Catalogue catalogue_;
  const bool resigning_;
  std::string name_space_ = "file";
  std::string key_type_;  // empty unless one was asked for
};

void describe(const Catalogue& catalogue, Specimen& file, TextBuffer& out) {
  const SshSignature parsed = parse_ssh_signature(catalogue.algorithms, file.take_all());

  JsonWriter json(out);
  json.begin_object().name("type").word("ssh signature");
  json.name("alg").text(parsed.algorithm != nullptr ? parsed.algorithm->name : parsed.key_type);
  json.name("key_id").word(parsed.key_id).name("namespace").text(parsed.name_space);
  json.name("digest").word(parsed.digest->name).end_object().end_line();
}

}  // namespace

constexpr Envelope row = {
    .format = "ssh",
    .noun = "an OpenSSH signature",
    .how_to_read = "{--format} ssh reads an OpenSSH signature",
    .options = options,
    .files = make_format<FileFormat, Format>,
    .extension = ".sig",
    .largest = largest_ssh_signature,
    .recognises = [](const Catalogue& /*catalogue*/, ByteView start) { return looks_like_ssh_signature(start); },
    .describe = describe,
    .is_signed_text = [](ByteView message) { return as_text(message).starts_with("SSHSIG"); },
    .signed_text = "an OpenSSH signature",
};

}  // namespace pqsign::sshsig
