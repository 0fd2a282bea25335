// All the signatures on one document, whether that is a file, a clear text or the header of a package.
#pragma once

#include "formats/envelopes/file_format.h"
#include "formats/envelopes/openpgp/signature.h"

namespace pqsign::openpgp {

// The document is hashed anew for each.
constexpr size_t most_signatures = 16;

// Throws Error unless all of it is signature packets, within the limit. The result points into them.
std::vector<Signature> parse_signatures(ByteView packets);

// The packets of a text that is one armoured signature, or several. Throws Error.
Bytes dearmoured_signatures(std::string_view text);

// For a FileWrapper. It is used again for the next document.
class DocumentSigning final : public Tap {
 public:
  void begin(std::span<const KnownKey* const> keys, Type type);
  void take(ByteView piece) override;

  // Once for each key.
  Message message(size_t key) { return Message::whole(drafts_[key].finish()); }

  Bytes packet(size_t key, ByteView signature) const;
  Bytes packets(std::span<const ByteView> signatures) const;

 private:
  std::vector<Draft> drafts_;
};

// For a FileOpener, in the same manner.
class DocumentChecking final : public Tap {
 public:
  // A signature of any other type than these is a claim with a fault. Throws as parse_signatures() does.
  void begin(Bytes packets, std::span<const Type> types);
  void take(ByteView piece) override;

  // The first may come before the document. The second comes after it, and gives those claims their messages.
  void add_claims(Opened& opened) const;
  void complete(Opened& opened);

 private:
  struct Check {
    std::optional<Failure> fault;
    SignatureHash hash;
    Digest digest;
  };

  Bytes packets_;
  std::vector<Signature> signatures_;
  std::vector<Check> checks_;
};

// Null if each is by one of the keys.
const Signature* first_by_another(std::span<const Signature> signatures, const Keyring& keys);

// Its fingerprint, or else what kind of key it is.
std::string issuer_in_words(const Signature& signature);

// Writes the member "signatures".
void describe_signatures(JsonWriter& json, std::span<const Signature> signatures);

}  // namespace pqsign::openpgp
