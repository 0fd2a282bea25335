#include "engine/jobs/files/cms_envelope.h"

#include <fmt/core.h>

#include "engine/jobs/run/mode.h"
#include "formats/envelopes/cms.h"
#include "formats/envelopes/cms_writer.h"
#include "formats/keys/pem_blocks.h"

namespace pqsign {
namespace {

class CmsWrapping final : public FileEnvelope::Wrapping {
 public:
  explicit CmsWrapping(const CmsWriter& writer) : writer_(writer) {}

  void ask(FileTask& task, const KnownKey& /*key*/, SignOptions /*options*/) override {
    refuse_own_context(task.file->context());
    task.ask_for(CmsWriter::digest());
  }

  Message message(const FileTask& task) override {
    attributes_ = writer_.signed_attributes(task.digest(CmsWriter::digest()));
    return Message::whole(attributes_);
  }

  Bytes wrap(ByteView signature) override { return writer_.signed_data(attributes_, signature); }

 private:
  const CmsWriter& writer_;
  Bytes attributes_;
};

// One signer with a trusted key is enough, and the others may be anything.
class CmsOpening final : public FileEnvelope::Opening {
 public:
  CmsOpening(Algorithms algorithms, const Policy& policy, Memo& key_ids)
      : algorithms_(algorithms), policy_(policy), key_ids_(key_ids) {}

  std::optional<Failure> ask(FileTask& task, Bytes stored, Claim known) override {
    refuse_own_context(task.file->context());
    if (!looks_like_cms(stored)) return in_another_format(algorithms_, stored, "CMS");
    CmsSignature parsed;
    try {
      parsed = parse_cms(algorithms_, stored, key_ids_);
    } catch (const Error& error) {
      return unreadable_signature(error);
    }
    if (parsed.signers.empty()) return Failure{Status::Invalid, "the CMS signature has no signer"};

    signers_.clear();
    passed_over_.clear();
    for (CmsSigner& entry : parsed.signers) consider(std::move(entry), known, task);
    if (signers_.empty()) return Failure{Status::Invalid, passed_over_};
    content_inside_ = parsed.content_inside;
    if (content_inside_) task.ask_for(*content_inside_->algorithm);
    return std::nullopt;
  }

  std::optional<Failure> add_tries(const FileTask& task, Verdicts& verdicts) override {
    if (content_inside_ && *content_inside_ != task.digest(*content_inside_->algorithm)) {
      return Failure{Status::Invalid, "the file is not the content inside its CMS signature"};
    }
    std::optional<Failure> failure;
    bool any_tried = false;
    for (const Candidate& signer : signers_) {
      failure = signer.entry.signed_attributes.empty() ? try_on_content(signer, task, verdicts)
                                                       : try_on_attributes(signer, task, verdicts);
      any_tried = any_tried || !failure;
    }
    return any_tried ? std::nullopt : failure;
  }

 private:
  struct Candidate {
    CmsSigner entry;
    KeyList keys;
    size_t first_hash = 0;  // without signed attributes, the task has a hash for each key
  };

  void consider(CmsSigner entry, const Claim& known, FileTask& task) {
    if (!entry.fault.empty()) return pass_over(entry.fault);
    KeyList keys;
    Claim claim{entry.signature, known.key_id, entry.algorithm};
    if (!claim.key_id) claim.key_id = entry.key_id;
    if (const std::optional<Failure> failure = policy_.candidates(claim, keys)) return pass_over(failure->reason);
    const size_t first_hash = task.hashes.size();
    if (entry.signed_attributes.empty()) {
      for (const KnownKey* key : keys) task.hashes.emplace_back(key->key, Framing(), entry.signature);
    } else {
      task.ask_for(*entry.content_digest.algorithm);
    }
    signers_.push_back({std::move(entry), std::move(keys), first_hash});
  }

  void pass_over(const std::string& reason) { passed_over_ += (passed_over_.empty() ? "" : "; ") + reason; }

  static std::optional<Failure> try_on_attributes(const Candidate& signer, const FileTask& task, Verdicts& verdicts) {
    const Digest& listed = signer.entry.content_digest;
    if (listed != task.digest(*listed.algorithm)) return digest_mismatch(*listed.algorithm);
    verdicts.add_tries(signer.keys, Message::whole(signer.entry.signed_attributes), signer.entry.signature);
    return std::nullopt;
  }

  static std::optional<Failure> try_on_content(const Candidate& signer, const FileTask& task, Verdicts& verdicts) {
    if (could_be_signed_attributes(task.start.view(), task.bytes)) {
      return Failure{Status::Invalid,
                     "the file has the form of signed attributes, so its signature may be that of another file"};
    }
    size_t hash = signer.first_hash;
    for (const KnownKey* key : signer.keys) {
      verdicts.add_try(key->key, key->id, Message::hashed(task.hashes[hash++]), signer.entry.signature);
    }
    return std::nullopt;
  }

  Algorithms algorithms_;
  const Policy& policy_;
  Memo& key_ids_;
  std::vector<Candidate> signers_;
  std::string passed_over_;  // why the other signers do not count
  std::optional<Digest> content_inside_;
};

class CmsEnvelope final : public FileEnvelope {
 public:
  CmsEnvelope(Algorithms algorithms, const Mode& mode, bool pem) : algorithms_(algorithms), mode_(mode), pem_(pem) {}

  void check_keys(Algorithms algorithms) const override { check_standard_mode(mode_, algorithms); }

  void prepare_signing(const Keyring& keys) override {
    const OptionalPath& path = mode_.format.certificate;
    if (!path)
      throw RequestError("a CMS signature needs the signer's certificate",
                         "give {--cert} the key's certificate, then any chain; openssl req -x509 makes one");
    SecretBytes text = read_key_source(*path);
    concerning(input_name(*path), [&] { writer_.emplace(algorithms_, std::move(text)); });
    for (const KnownKey& key : keys.keys()) {
      if (key.id == writer_->key_id()) continue;
      throw KeyError(fmt::format("{}: its first certificate is not that of the signing key {}", *path, key.id),
                     "give {--cert} the key's certificate, then any chain; openssl req -x509 makes one");
    }
  }

  std::unique_ptr<Wrapping> wrapping() const override { return std::make_unique<CmsWrapping>(writer_.value()); }
  std::unique_ptr<Opening> opening(const Policy& policy) const override {
    return std::make_unique<CmsOpening>(algorithms_, policy, key_ids_);
  }

  std::string_view unchecked() const override { return "no certificate chain was checked"; }
  std::string_view extension() const override { return cms_extension; }
  bool is_text() const override { return pem_; }

  std::string encode(ByteView stored) const override {
    if (!pem_) return std::string(as_text(stored));
    SecretBytes text;
    append_pem_block(text, "CMS", stored);
    return std::string(as_text(text));
  }

  Bytes decode(const File& file) const override { return read_stored(file, largest_cms); }

  std::optional<Objection> objection(OlderFile& older, Name /*name*/, const Keyring& keys) const override {
    CmsSignature parsed;
    try {
      if (!looks_like_cms(older.start))
        return Objection{"is not a CMS signature", "{--force} replaces it, and {--signature-dir} writes elsewhere"};
      if (!older.whole) older.file.read_rest(older.start, largest_cms);
      parsed = parse_cms(algorithms_, older.start, key_ids_);
    } catch (const Error& error) {
      return Objection{fmt::format("cannot be read: {}", error.what()),
                       "{--force} replaces it, and {--signature-dir} writes elsewhere"};
    }
    if (parsed.content_inside)
      return Objection{"has its content inside", "{--force} replaces it, and {--signature-dir} writes elsewhere"};
    if (parsed.signers.empty())
      return Objection{"holds certificates, and no signature",
                       "{--force} replaces it, and {--signature-dir} writes elsewhere"};
    for (const CmsSigner& signer : parsed.signers) {
      if (!signer.key_id)
        return Objection{"holds a signature that may be another key's",
                         "{--force} replaces it, and {--signature-dir} writes elsewhere"};
      if (keys.find(*signer.key_id) == nullptr) return signed_by_another(*signer.key_id);
    }
    return std::nullopt;
  }

 private:
  Algorithms algorithms_;
  const Mode& mode_;
  bool pem_;
  std::optional<CmsWriter> writer_;
  mutable Memo key_ids_;
};

}  // namespace

std::unique_ptr<FileEnvelope> cms_envelope(const Environment& environment, const Mode& mode, bool pem) {
  return std::make_unique<CmsEnvelope>(environment.algorithms, mode, pem);
}

}  // namespace pqsign
