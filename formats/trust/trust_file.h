// The trust file: whom to trust, and on what terms. pqsign-trust(1) gives its fields.
#pragma once

#include <map>

#include "formats/keys/key_list.h"
#include "formats/text/text_buffer.h"

namespace pqsign {

constexpr unsigned highest_threshold = 65535;
constexpr uint64_t highest_serial = (uint64_t{1} << 53) - 1;  // which every reader of JSON holds exactly

struct TrustFile {
  // A person or a machine, who counts once however many keys it has.
  struct Signer {
    std::string name;
    bool required = false;
    std::vector<ListedKey> keys;      // with those that are revoked
    std::vector<Bytes> transferable;  // see formats/keys/transferable.h

    bool has_post_quantum_key() const;
  };

  // The moment from which a key counts for nothing. Without one, it never counted.
  using Since = std::optional<int64_t>;

  std::string name;
  uint64_t serial = 1;
  std::optional<int64_t> expires;
  unsigned threshold = 1;
  std::map<std::string, std::string> values;  // each must have been signed
  std::vector<Signer> signers;
  std::map<std::string, Since> revoked;  // by key id
  std::vector<Bytes> authorities;        // the certificates of those whose time stamps count
};

// Whether the first revocation withdraws all that the second does.
inline bool withdraws_as_much(TrustFile::Since first, TrustFile::Since second) { return first <= second; }

// For a file that was given in another's place.
bool looks_like_trust_file(std::string_view start);

// Takes decoded text. Throws Error for anything that is unknown, repeated or inconsistent.
TrustFile parse_trust_file(Algorithms algorithms, ByteView text);

// With a line for each field, so that a change is easy to review.
TextBuffer write_trust_file(const TrustFile& file);

// For people to read.
std::string describe_trust_file(const TrustFile& file);

}  // namespace pqsign
