#include "formats/envelopes/cms/row.h"

#include <fmt/format.h>

#include <ctime>

#include "formats/certificates/identity.h"
#include "formats/envelopes/cms/reader.h"
#include "formats/envelopes/cms/signed_der.h"
#include "formats/envelopes/cms/writer.h"
#include "formats/envelopes/file_format.h"
#include "formats/envelopes/recognition.h"
#include "formats/keys/key_list.h"
#include "formats/keys/oid.h"
#include "formats/keys/pem_blocks.h"

namespace pqsign::cms {
namespace {

constexpr const char* certificate_option = "--cert";
constexpr const char* give_certificate =
    "give {--cert} the key's certificate, with any chain; 'pqsign cert create' makes one";

constexpr const char* maybe_signed_as_text =
    "either the file has changed, or it was signed as text, with CRLF line ends, as 'openssl cms -sign' does without "
    "-binary; then verify the copy that 'unix2dos -n FILE COPY' makes";

constexpr std::array<FormatOption, 1> options = {{{.name = certificate_option,
                                                   .placeholder = "FILE",
                                                   .description = "For cms: the key's certificate, with any chain",
                                                   .names_keys = true,
                                                   .needed_to_sign = give_certificate}}};

class Wrapper final : public FileWrapper {
 public:
  explicit Wrapper(const CmsWriter& writer) : writer_(writer) {}

  void ask(Content& content, const Signing& signing) override {
    attributes_.resize(signing.keys.size());
    content.ask_for(CmsWriter::digest());
  }

  Message message(const Content& content, size_t key) override {
    attributes_[key] = writer_.signed_attributes(writer_.signer(), content.digest(CmsWriter::digest()));
    return Message::whole(attributes_[key]);
  }

  Bytes wrap(std::span<const ByteView> signatures) override {
    std::vector<CmsWriter::Signature> entries(signatures.size());
    for (size_t key = 0; key < entries.size(); ++key)
      entries[key] = {&writer_.signer(), attributes_[key], signatures[key]};
    return writer_.signed_data(entries);
  }

 private:
  const CmsWriter& writer_;
  std::vector<Bytes> attributes_;  // for each key
};

// Each signer is a claim, and a fault of one leaves the others as good as they are.
class Opener final : public FileOpener {
 public:
  // A job that signs gives its writer, and resumes only what was signed under that one's certificate.
  Opener(const Catalogue& catalogue, Memo& key_ids, const CmsWriter* writer)
      : catalogue_(catalogue), key_ids_(key_ids), writer_(writer) {}

  std::optional<Failure> open(Bytes stored, Content& content, Opened& opened) override {
    if (!looks_like_cms(stored)) return in_another_format(catalogue_, stored, row);
    try {
      parsed_ = parse_cms(catalogue_.algorithms, stored, key_ids_);
    } catch (const Error& error) {
      return unreadable_signature(error);
    }
    if (parsed_.signers.empty()) return Failure{Status::Invalid, "the CMS signature has no signer"};

    if (parsed_.content_inside) content.ask_for(*parsed_.content_inside->algorithm);
    for (const CmsSigner& signer : parsed_.signers) {
      Claim& claim = opened.claims.emplace_back(Claim{signer.signature, signer.key_id, signer.algorithm});
      claim.stamps = signer.stamps;
      claim.certificate = signer.certificate;
      claim.certificates = parsed_.joined_certificates;
      if (!signer.fault.empty()) {
        claim.fault = {Status::Invalid, signer.fault};
      } else if (writer_ != nullptr && signer.identifier != writer_->signer().identifier) {
        claim.fault = {Status::Invalid, "it was signed under another certificate"};
      } else if (signer.signed_attributes.empty()) {
        claim.signs_content = true;
      } else {
        claim.message = Message::whole(signer.signed_attributes);
        content.ask_for(*signer.content_digest.algorithm);
      }
    }
    return std::nullopt;
  }

  void complete(const Content& content, Opened& opened) override {
    for (size_t i = 0; i < parsed_.signers.size(); ++i) {
      Claim& claim = opened.claims[i];
      if (!claim.fault) claim.fault = misfit(parsed_.signers[i], content);
    }
  }

 private:
  // Nothing in a signature says whether its signer changed the line ends first, as S/MIME does.
  static Failure mismatch(const CmsSigner& signer) {
    const DigestAlgorithm& algorithm = *signer.content_digest.algorithm;
    if (!signer.has_signing_time) return digest_mismatch(algorithm);
    return {Status::Invalid, fmt::format("the file's {} digest does not match", algorithm.name), maybe_signed_as_text};
  }

  std::optional<Failure> misfit(const CmsSigner& signer, const Content& content) const {
    const std::optional<Digest>& inside = parsed_.content_inside;
    if (inside && *inside != content.digest(*inside->algorithm)) {
      return Failure{Status::Invalid, "the file is not the content inside its CMS signature"};
    }

    if (!signer.signed_attributes.empty()) {
      const Digest& listed = signer.content_digest;
      if (listed != content.digest(*listed.algorithm)) return mismatch(signer);
    } else if (could_be_signed_attributes(content.start.view(), content.bytes)) {
      return Failure{Status::Invalid,
                     "the file has the form of signed attributes, so its signature may be that of another file"};
    }
    return std::nullopt;
  }

  const Catalogue& catalogue_;
  Memo& key_ids_;
  const CmsWriter* writer_;
  CmsSignature parsed_;
};

std::optional<std::string> unfit_to_sign(std::span<const Certificate> certificates, size_t index) {
  const int64_t now = std::time(nullptr);
  const KeyPurposes& purposes = certificates[index].purposes;
  if (!purposes.verify) return fmt::format("by {}, the key is not for signatures", purposes.stated_by);
  if (const auto lapse = certificates[index].validity.lapse(now)) return "the certificate " + *lapse;
  if (const std::optional<BrokenLink> link = broken_link(certificates, index, now)) {
    return fmt::format("the certificate of the issuer '{}' {}", pki::subject_text(link->issuer->fields.subject),
                       link->reason);
  }
  return std::nullopt;
}

// The one under which a signature by the key would verify now, for someone who trusts this file. One for code
// signing is preferred, since only that counts under an authority. Throws KeyError.
const Certificate& certificate_of(const KnownKey& key, std::span<const Certificate> certificates) {
  if (certificates.empty()) throw KeyError("it holds a key, but no certificate", give_certificate);

  const std::vector<bool> is_leaf = leaves_among(certificates);
  const Certificate* for_other_uses = nullptr;
  std::optional<std::string> objection;
  for (size_t i = 0; i < certificates.size(); ++i) {
    const ByteView info = certificates[i].fields.public_key_info;
    const std::array own = {&key.algorithm()};
    if (!is_leaf[i] || unusable_algorithm(own, info) || key_id(decode_public_key(own, info)) != key.id) continue;
    objection = unfit_to_sign(certificates, i);
    if (objection) continue;
    if (certificates[i].fields.names_code_signing()) return certificates[i];
    if (for_other_uses == nullptr) for_other_uses = &certificates[i];
  }
  if (for_other_uses != nullptr) return *for_other_uses;
  if (objection)
    throw KeyError(*objection, "give {--cert} a certificate for signatures, with a chain that is valid now");
  throw KeyError(fmt::format("its leaf certificate is not that of the signing key {}", key.id), give_certificate);
}

class Format final : public FileFormat {
 public:
  explicit Format(const FormatSettings& settings)
      : catalogue_(settings.catalogue), mode_(settings.mode), pem_(settings.as_text), resigning_(settings.resigning) {}

  void prepare_signing(const Keyring& keys, const ReadKeySource& read) override {
    const std::string& source = mode_.values_of(certificate_option).front();
    if (keys.keys().size() > 1) throw RequestError("a CMS signature is made with one key", "give one {--key}");

    const SecretBytes text = read(source);
    concerning(source, [&] {
      const KeyMembers members = read_key_members(catalogue_.algorithms, text);
      const std::vector<Certificate> certificates = certificates_among(members);
      writer_.emplace(catalogue_.algorithms, certificate_of(keys.keys().front(), certificates).fields, certificates);
    });
  }

  std::unique_ptr<FileWrapper> wrapper() const override { return std::make_unique<Wrapper>(writer_.value()); }
  std::unique_ptr<FileOpener> opener() const override {
    return std::make_unique<Opener>(catalogue_, key_ids_, writer_ && !resigning_ ? &*writer_ : nullptr);
  }

  bool is_text() const override { return pem_; }

  std::string encode(ByteView stored) const override {
    if (!pem_) return std::string(as_text(stored));
    SecretBytes text;
    append_pem_block(text, "CMS", stored);
    return std::string(as_text(text));
  }

  std::optional<ReasonToKeep> reason_to_keep(ByteView older, Name /*name*/, const Keyring& keys) const override {
    if (!looks_like_cms(older)) return keep_signature_file("is not a CMS signature");
    CmsSignature parsed;
    try {
      parsed = parse_cms(catalogue_.algorithms, older, key_ids_);
    } catch (const Error& error) {
      return keep_unreadable(error);
    }

    if (parsed.content_inside) return keep_signature_file("has its content inside");
    if (parsed.signers.empty()) return keep_signature_file("holds certificates, and no signature");
    for (const CmsSigner& signer : parsed.signers) {
      if (!resigning_ && !signer.key_id) return keep_signature_file("holds a signature that may be another key's");
      if (!resigning_ && keys.find(*signer.key_id) == nullptr) return signed_by_another(*signer.key_id);
      if (signer.has_unsigned_attributes) {
        return ReasonToKeep{
            "holds a countersignature, a time stamp or another unsigned attribute",
            "'pqsign timestamp' adds a stamp to it; or keep a copy, and then replace it with {--force}"};
      }
    }
    return std::nullopt;
  }

  std::string_view unchecked() const override { return "no certificate chain was checked"; }

 private:
  const Catalogue catalogue_;
  const Mode& mode_;
  const bool pem_;
  const bool resigning_;
  std::optional<CmsWriter> writer_;
  mutable Memo key_ids_;
};

void describe(const Catalogue& catalogue, Specimen& file, TextBuffer& out) {
  const CmsSignature parsed = parse_cms(catalogue.algorithms, file.take_all());

  JsonWriter json(out);
  json.begin_object().name("type").word("cms signature");
  json.name("content").word(parsed.content_inside ? "inside" : "detached");
  json.name("certificates").number(parsed.certificates).name("signatures").begin_array();
  for (const CmsSigner& signer : parsed.signers) {
    json.begin_object().name("alg").text(signer.algorithm);
    if (signer.key_id) json.name("key_id").word(*signer.key_id);
    if (const DigestAlgorithm* digest = signer.content_digest.algorithm) json.name("digest").word(digest->name);
    if (!signer.stamps.empty()) json.name("timestamps").number(signer.stamps.size());
    json.end_object();
  }
  json.end_array().end_object().end_line();
}

TextBuffer stamped(const Catalogue& catalogue, SecretBytes file, const StampSource& source) {
  return stamp_cms(catalogue.algorithms, file, source);
}

}  // namespace

constexpr Envelope row = {
    .format = "cms",
    .noun = "a CMS signature",
    .how_to_read = "{--format} cms reads a CMS signature, such as FILE.p7s",
    .options = options,
    .files = make_format<FileFormat, Format>,
    .extension = ".p7s",
    .largest = largest_cms,
    .most_signers = most_cms_signers,
    .holds_certificates = true,
    .recognises = [](const Catalogue& /*catalogue*/, ByteView start) { return looks_like_cms(start); },
    .describe = describe,
    .is_signed_text = is_signed_der,
    .signed_text = "a certificate or a CMS signature",
    .add_stamps = stamped,
};

}  // namespace pqsign::cms
