// Paths from certificates to trusted authorities. libcrypto builds and validates them, and what it finds is evidence
// for the judge.
#pragma once

#include "engine/keys/key_files.h"
#include "formats/certificates/purpose.h"

namespace pqsign {

struct ChainTrust {
  Sources authorities;
  Sources intermediates;                // which only help to build a path
  Sources revocation_lists;             // if there is any, each issuer on a path needs one
  std::optional<pki::Purpose> purpose;  // that a certificate must have
  std::vector<std::string> subjects;    // of which it must have one, if there are any; as subject_text() writes them
};

struct Chain {
  struct Link {
    std::string subject;
    std::string serial;
    std::string key_id;  // empty unless the key is of one of our algorithms
    Validity validity;
    bool is_post_quantum = false;
    bool is_weak = false;  // its classical key or signature has a strength below 112 bits
    bool is_authority = false;
    bool names_code_signing = false;
    bool allows_code_signing = false;  // by naming it, or by naming no purpose at all
    bool may_sign = false;
  };

  std::vector<Link> links;       // from the certificate itself, which is always there, up to the authority
  std::optional<Failure> fault;  // why the path is not valid, whatever its links' dates
};

// A key that came in a certificate. It has one period, from that certificate's start until any link's end. An authority
// may have been renewed since, and so begin later.
struct CertifiedKey {
  KnownKey key;
  Chain chain;
};

// Any thread may use it.
class Chains {
 public:
  // Loads the files. Revocation lists must be current at `time`, or else whenever they are used. Throws Error.
  Chains(const Environment& environment, const ChainTrust& trust, std::optional<int64_t> time);
  ~Chains();

  const ChainTrust& trust() const;

  // `others` are certificates in DER, one after another, which came with it. Throws Error if it is damaged.
  Chain chain_of(ByteView certificate, ByteView others = {}) const;

  // The same for a signer's certificate. Most of a job's items bring the same ones, so the result is kept for as long
  // as this lasts. Throws Error unless the key is one of ours.
  const CertifiedKey& certified_key(ByteView certificate, ByteView others) const;
  // Null unless the key is one that it has given.
  const Chain* chain_of(const KnownKey& key) const;

 private:
  class Implementation;
  const std::unique_ptr<Implementation> implementation_;
};

}  // namespace pqsign
