// A DSSE envelope: a payload, its type, and signatures on both.
#pragma once

#include "formats/envelopes/claims.h"
#include "formats/envelopes/envelope.h"

namespace pqsign {

constexpr size_t largest_bundle = size_t{1} << 30;
constexpr size_t most_bundle_signatures = 256;

// For the rows whose signatures are in such an envelope.
inline constexpr std::string_view dsse_mismatch = "no trusted key has a valid signature on it";
inline constexpr const char* dsse_mismatch_hint =
    "'pqsign inspect' shows which keys a bundle or a seal claims to be signed by";

inline constexpr std::string_view stamps_field = "timestamps";

struct DsseEnvelope {
  // Those that pqsign does not know, to be written back: each name, and its value as JSON.
  using Fields = std::vector<std::pair<std::string, std::string>>;

  struct Signature {
    std::string key_id;  // a hint, which nothing authenticates
    Bytes bytes;
    Fields other_fields;
    std::vector<Bytes> stamps;
  };

  std::string payload_type;
  SecretBytes payload;
  std::vector<Signature> signatures;
  Fields other_fields;
  bool is_wrapped = false;  // it was read from within a Sigstore bundle

  // Its claims, and DSSE's pre-authentication encoding, which they sign. The terms are for the payload's reader to add.
  Opened open() const;

  // Throws RequestError if there is no room.
  void add_signature(const std::string& key_id, Bytes signature);

  // These throw Error. The first is for a copy that others have signed, and loses nothing of either.
  void absorb(const DsseEnvelope& copy);
  void add_stamps(const StampSource& source);

  bool holds_all_of(const DsseEnvelope& other) const;
};

// None of these looks into the payload. Failures are Errors.
DsseEnvelope parse_envelope(SecretBytes text);
std::vector<DsseEnvelope> parse_envelopes(SecretBytes text);  // one or more, each perhaps within a Sigstore bundle
TextBuffer write_envelope(const DsseEnvelope& envelope);      // as a line
void write_envelope(JsonWriter& json, const DsseEnvelope& envelope);

// For `inspect`.
void write_signers(JsonWriter& json, const DsseEnvelope& envelope, const Specimen& file);

}  // namespace pqsign
