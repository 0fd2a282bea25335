#include "engine/jobs/files/raw_envelope.h"

#include "engine/core/scheme/signature.h"
#include "engine/jobs/run/mode.h"
#include "formats/envelopes/signature_file.h"

namespace pqsign {
namespace {

class RawWrapping final : public FileEnvelope::Wrapping {
 public:
  explicit RawWrapping(const Mode& mode) : mode_(mode) {}

  void ask(FileTask& task, const KnownKey& key, SignOptions options) override {
    index_ = task.hashes.size();
    task.hashes.emplace_back(key.key, framing_of(mode_, task.file->context()), ByteView(), options);
  }

  Message message(const FileTask& task) override { return Message::hashed(task.hashes[index_]); }
  Bytes wrap(ByteView signature) override { return {signature.begin(), signature.end()}; }

 private:
  const Mode& mode_;
  size_t index_ = 0;
};

// A file has a hash for each key that could have signed it.
class RawOpening final : public FileEnvelope::Opening {
 public:
  RawOpening(const Mode& mode, const Policy& policy) : mode_(mode), policy_(policy) {}

  std::optional<Failure> ask(FileTask& task, Bytes stored, Claim known) override {
    signature_ = std::move(stored);
    known.signature = signature_;
    if (auto failure = policy_.candidates(known, keys_)) return failure;
    first_ = task.hashes.size();
    const Framing framing = framing_of(mode_, task.file->context());
    for (const KnownKey* key : keys_) task.hashes.emplace_back(key->key, framing, signature_);
    return std::nullopt;
  }

  std::optional<Failure> add_tries(const FileTask& task, Verdicts& verdicts) override {
    for (size_t i = 0; i < keys_.size(); ++i) {
      verdicts.add_try(keys_[i]->key, keys_[i]->id, Message::hashed(task.hashes[first_ + i]), signature_);
    }
    return std::nullopt;
  }

 private:
  const Mode& mode_;
  const Policy& policy_;
  KeyList keys_;
  Bytes signature_;
  size_t first_ = 0;
};

class RawEnvelope final : public FileEnvelope {
 public:
  RawEnvelope(Algorithms algorithms, const Mode& mode, bool base64)
      : algorithms_(algorithms), mode_(mode), base64_(base64) {}

  void check_keys(Algorithms algorithms) const override { check_mode(mode_, algorithms); }

  std::unique_ptr<Wrapping> wrapping() const override { return std::make_unique<RawWrapping>(mode_); }
  std::unique_ptr<Opening> opening(const Policy& policy) const override {
    return std::make_unique<RawOpening>(mode_, policy);
  }

  std::string_view extension() const override { return sig_extension; }
  bool is_text() const override { return base64_; }
  std::string encode(ByteView stored) const override { return encode_signature_file(stored, base64_); }

  Bytes decode(const File& file) const override {
    std::array<uint8_t, largest_signature_file> text;  // a longer file is no signature, whole or cut short
    const ByteView read = ByteView(text).first(file.read_into(text));
    return read.size() == text.size() ? Bytes(read.begin(), read.end()) : decode_signature_file(algorithms_, read);
  }

  std::optional<Objection> objection(OlderFile& older, Name name, const Keyring& /*keys*/) const override {
    const bool may_be_one = older.whole && older.start.size() < largest_signature_file;
    const Bytes content =
        may_be_one ? decode_signature_file(algorithms_, older.start) : Bytes(older.start.begin(), older.start.end());
    if (!may_be_one || algorithm_of_signature(algorithms_, content) == nullptr) {
      return Objection{"is not a pqsign signature: it is " + describe_signature(algorithms_, content),
                       name == Name::ItemsOwn ? "{--force} replaces it, and {--signature-dir} writes elsewhere"
                                              : "give the output another name, or replace the file with {--force}"};
    }
    const auto is_one = [&](const Algorithm* each) {
      return each->signs() && is_well_formed_signature(*each, content);
    };
    if (name == Name::ItemsOwn || std::ranges::any_of(algorithms_, is_one)) return std::nullopt;
    return Objection{"is not a pqsign signature, though it has the length of one"};
  }

 private:
  Algorithms algorithms_;
  const Mode& mode_;
  bool base64_;
};

}  // namespace

std::unique_ptr<FileEnvelope> raw_envelope(const Environment& environment, const Mode& mode, bool base64) {
  return std::make_unique<RawEnvelope>(environment.algorithms, mode, base64);
}

}  // namespace pqsign
