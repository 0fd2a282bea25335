#include "engine/jobs/files/ssh_envelope.h"

#include <fmt/core.h>

#include "engine/jobs/run/mode.h"
#include "formats/envelopes/ssh_signature.h"
#include "formats/keys/openssh.h"

namespace pqsign {
namespace {

class SshWrapping final : public FileEnvelope::Wrapping {
 public:
  explicit SshWrapping(std::string_view name_space) : name_space_(name_space) {}

  void ask(FileTask& task, const KnownKey& key, SignOptions /*options*/) override {
    refuse_own_context(task.file->context());
    key_ = &key.key;
    task.ask_for(digest_);
  }

  Message message(const FileTask& task) override {
    signed_data_ = ssh_signed_data(name_space_, task.digest(digest_));
    return Message::whole(signed_data_);
  }

  Bytes wrap(ByteView signature) override {
    const SecretBytes text = write_ssh_signature({key_->algorithm, key_->public_key}, name_space_, digest_, signature);
    return {text.begin(), text.end()};
  }

 private:
  std::string_view name_space_;
  const DigestAlgorithm& digest_ = *find_digest("sha512");
  const Key* key_ = nullptr;
  Bytes signed_data_;
};

class SshOpening final : public FileEnvelope::Opening {
 public:
  SshOpening(Algorithms algorithms, std::string_view name_space, const Policy& policy)
      : algorithms_(algorithms), name_space_(name_space), policy_(policy) {}

  std::optional<Failure> ask(FileTask& task, Bytes stored, Claim known) override {
    refuse_own_context(task.file->context());
    if (!looks_like_ssh_signature(stored)) return in_another_format(algorithms_, stored, "an OpenSSH signature");
    try {
      parsed_ = parse_ssh_signature(algorithms_, stored);
    } catch (const Error& error) {
      return unreadable_signature(error);
    }
    if (parsed_.algorithm == nullptr) {
      return Failure{Status::Invalid,
                     fmt::format("the signature is by a key of the type {}, which pqsign lacks", parsed_.key_type)};
    }
    if (parsed_.name_space != name_space_) {
      return Failure{
          Status::Invalid,
          fmt::format("the signature's namespace is '{}', not '{}'", excerpt(parsed_.name_space), name_space_),
          "if that is the use that you mean to check, name it with {--namespace}"};
    }
    if (known.key_id && known.key_id != parsed_.key_id) {
      return Failure{Status::Invalid,
                     fmt::format("the signature is by the key {}, not by the listed one", parsed_.key_id)};
    }
    task.ask_for(*parsed_.digest);
    return policy_.candidates({parsed_.signature, parsed_.key_id}, keys_);
  }

  std::optional<Failure> add_tries(const FileTask& task, Verdicts& verdicts) override {
    const Bytes signed_data = ssh_signed_data(name_space_, task.digest(*parsed_.digest));
    verdicts.add_tries(keys_, Message::whole(signed_data), parsed_.signature);
    return std::nullopt;
  }

 private:
  Algorithms algorithms_;
  std::string_view name_space_;
  const Policy& policy_;
  SshSignature parsed_;
  KeyList keys_;
};

class SshEnvelope final : public FileEnvelope {
 public:
  SshEnvelope(Algorithms algorithms, const Mode& mode) : algorithms_(algorithms), mode_(mode) {}

  // Trusted keys of other algorithms are merely unneeded.
  void check_keys(Algorithms algorithms) const override {
    if (!algorithms.empty() && std::ranges::none_of(algorithms, has_ssh_type)) refuse(*algorithms.front());
    check_standard_mode(mode_, algorithms);
    if (name_space_.empty() || name_space_.size() > longest_ssh_namespace) {
      throw RequestError(fmt::format("a namespace has from 1 byte to the limit of {}", longest_ssh_namespace));
    }
  }

  void prepare_signing(const Keyring& keys) override {
    for (const Algorithm* algorithm : keys.algorithms()) {
      if (!has_ssh_type(algorithm)) refuse(*algorithm);
    }
  }

  std::unique_ptr<Wrapping> wrapping() const override { return std::make_unique<SshWrapping>(name_space_); }
  std::unique_ptr<Opening> opening(const Policy& policy) const override {
    return std::make_unique<SshOpening>(algorithms_, name_space_, policy);
  }

  std::string_view extension() const override { return sig_extension; }
  bool is_text() const override { return true; }
  std::string encode(ByteView stored) const override { return std::string(as_text(stored)); }
  Bytes decode(const File& file) const override { return read_stored(file, largest_ssh_signature); }

  std::optional<Objection> objection(OlderFile& older, Name /*name*/, const Keyring& keys) const override {
    try {
      if (!older.whole || !looks_like_ssh_signature(older.start)) {
        return Objection{"is not an OpenSSH signature",
                         "{--force} replaces it, and {--signature-dir} writes elsewhere"};
      }
      const SshSignature parsed = parse_ssh_signature(algorithms_, older.start);
      if (keys.find(parsed.key_id) != nullptr) return std::nullopt;
      return signed_by_another(parsed.algorithm != nullptr ? parsed.key_id : "of the type " + parsed.key_type);
    } catch (const Error& error) {
      return Objection{fmt::format("cannot be read: {}", error.what()),
                       "{--force} replaces it, and {--signature-dir} writes elsewhere"};
    }
  }

 private:
  static bool has_ssh_type(const Algorithm* algorithm) { return !ssh_key_type(*algorithm).empty(); }

  [[noreturn]] static void refuse(const Algorithm& algorithm) {
    throw RequestError(fmt::format("an OpenSSH signature cannot be had with {}", algorithm.name),
                       "'pqsign keygen --alg ml-dsa-44-ed25519' makes a key that OpenSSH knows");
  }

  Algorithms algorithms_;
  const Mode& mode_;
  const std::string name_space_ = mode_.format.ssh_namespace.value_or("file");
};

}  // namespace

std::unique_ptr<FileEnvelope> ssh_envelope(const Environment& environment, const Mode& mode) {
  return std::make_unique<SshEnvelope>(environment.algorithms, mode);
}

}  // namespace pqsign
