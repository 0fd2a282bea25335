#include "formats/envelopes/openpgp/row.h"

#include "formats/envelopes/openpgp/document.h"
#include "formats/envelopes/openpgp/key_files.h"
#include "formats/envelopes/recognition.h"

namespace pqsign::openpgp {
namespace {

constexpr size_t largest_detached = size_t{1} << 20;

// By any key, and perhaps damaged.
bool begins_as_signature(ByteView file) {
  if (begins_with_pem_block(as_text(file), signature_label)) return true;
  return file.size() > 3 && (file[0] == 0xc2 || (file[0] >= 0x88 && file[0] <= 0x8a));
}

// Throws Error.
Bytes packets_in(ByteView file) {
  if (file.size() > largest_detached) throw InputError("it is past the limit of 1 MiB for an OpenPGP signature");
  return begins_with_pem_block(as_text(file), signature_label) ? dearmoured_signatures(as_text(file))
                                                               : joined(file, {});
}

// Those of classical keys alone are another tool's.
bool is_detached(const Catalogue& /*catalogue*/, ByteView start) {
  try {
    return begins_as_signature(start) &&
           std::ranges::any_of(parse_signatures(packets_in(start)), &Signature::is_post_quantum);
  } catch (const Error&) {
    return false;
  }
}

// A bare signature is noise, which may begin as a packet does.
bool is_meant_as_detached(const Catalogue& catalogue, ByteView file) {
  return begins_as_signature(file) &&
         (algorithm_of_signature(catalogue.algorithms, file) == nullptr || is_detached(catalogue, file));
}

class DetachedWrapper final : public FileWrapper {
 public:
  void ask(Content& content, const Signing& signing) override {
    signing_.begin(signing.keys, Type::Binary);
    content.taps.push_back(&signing_);
  }

  Message message(const Content& /*content*/, size_t key) override { return signing_.message(key); }
  Bytes wrap(std::span<const ByteView> signatures) override { return signing_.packets(signatures); }

 private:
  DocumentSigning signing_;
};

class DetachedOpener final : public FileOpener {
 public:
  // A job that resumes takes only such signatures as it would make.
  DetachedOpener(const Catalogue& catalogue, bool resumes) : catalogue_(catalogue), resumes_(resumes) {}

  std::optional<Failure> open(Bytes stored, Content& content, Opened& opened) override {
    constexpr std::array types = {Type::Binary, Type::Text};
    if (!is_meant_as_detached(catalogue_, stored)) return in_another_format(catalogue_, stored, row);
    try {
      checking_.begin(packets_in(stored), std::span(types).first(resumes_ ? 1 : 2));
    } catch (const Error& error) {
      return unreadable_signature(error);
    }

    checking_.add_claims(opened);
    for (const Claim& claim : opened.claims) {
      if (resumes_ && claim.dates->expires) return Failure{Status::Invalid, "the signature expires"};
    }
    content.taps.push_back(&checking_);
    return std::nullopt;
  }

  void complete(const Content& /*content*/, Opened& opened) override { checking_.complete(opened); }

 private:
  const Catalogue& catalogue_;
  const bool resumes_;
  DocumentChecking checking_;
};

class DetachedFormat final : public FileFormat {
 public:
  explicit DetachedFormat(const FormatSettings& settings)
      : catalogue_(settings.catalogue), armoured_(settings.as_text), resigning_(settings.resigning) {}

  void prepare_signing(const Keyring& /*keys*/, const ReadKeySource& /*read*/) override { signs_ = true; }

  std::unique_ptr<FileWrapper> wrapper() const override { return std::make_unique<DetachedWrapper>(); }
  std::unique_ptr<FileOpener> opener() const override {
    return std::make_unique<DetachedOpener>(catalogue_, signs_ && !resigning_);
  }

  bool is_text() const override { return armoured_; }

  std::string encode(ByteView stored) const override {
    return armoured_ ? std::string(as_text(armoured(signature_label, stored))) : std::string(as_text(stored));
  }

  Bytes decode(ByteView file) const override {
    try {
      return packets_in(file);
    } catch (const Error&) {
      return joined(file, {});
    }
  }

  std::optional<ReasonToKeep> reason_to_keep(ByteView older, Name /*name*/, const Keyring& keys) const override {
    if (!is_meant_as_detached(catalogue_, older)) return keep_signature_file("is not an OpenPGP signature");
    try {
      const Bytes packets = packets_in(older);
      const std::vector<Signature> signatures = parse_signatures(packets);
      const auto is_on_key = [](const Signature& each) { return each.type > Type::Text; };
      if (std::ranges::any_of(signatures, is_on_key)) return keep_signature_file("holds a signature on a key");
      const Signature* other = resigning_ ? nullptr : first_by_another(signatures, keys);
      return other != nullptr ? std::optional(signed_by_another(issuer_in_words(*other))) : std::nullopt;
    } catch (const Error& error) {
      return keep_unreadable(error);
    }
  }

 private:
  const Catalogue catalogue_;
  const bool armoured_;
  const bool resigning_;
  bool signs_ = false;
};

void describe_detached(const Catalogue& /*catalogue*/, Specimen& file, TextBuffer& out) {
  const Bytes packets = packets_in(file.take_all());
  JsonWriter json(out);
  describe_signatures(json.begin_object().name("type").word("openpgp signature"), parse_signatures(packets));
  json.end_object().end_line();
}

}  // namespace

constexpr Envelope row = {
    .format = "openpgp",
    .noun = "an OpenPGP signature",
    .how_to_read = "{--format} openpgp reads an OpenPGP signature",
    .files = make_format<FileFormat, DetachedFormat>,
    .extension = ".sig",
    .text_extension = ".asc",
    .largest = largest_detached,
    .most_signers = most_signatures,
    .own_keys = &key_format,
    .is_salted = true,
    .every_claim_counts = true,
    .recognises = is_detached,
    .describe = describe_detached,
};

}  // namespace pqsign::openpgp
