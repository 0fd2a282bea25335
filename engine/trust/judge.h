// The one judge of trust: for files, lines, bundles, seals and the library alike.
#pragma once

#include "engine/trust/policy.h"

namespace pqsign {

// A trusted authority's word on when a valid signature by this key existed.
struct StampedSignature {
  const KnownKey* key;
  StampedTime time;
};

// What a valid signature by this key says of its own life.
struct DatedSignature {
  const KnownKey* key;
  SignatureDates dates;
};

// What verifying an item's claims has shown.
struct Evidence {
  const Envelope& envelope;
  std::span<const KnownKey* const> signers;  // each has a valid signature on it, whether or not that counts
  const Terms& terms;
  std::span<const KnownKey* const> alleged;  // the trusted keys that its signatures name, where the policy asks
  std::span<const StampedSignature> stamps;
  std::span<const DatedSignature> dates;
  bool tried_in_vain = false;  // some claim was tried, and is valid under no key

  // These only explain a refusal.
  std::span<const Failure> untried;  // why a claim could not be tried under any key
  bool names_revoked_key = false;    // a claim on its text hints at one, whose bytes may be unknown
};

struct Judgement {
  KeyList signers;                      // those that count, each once, in the order in which they were given
  std::vector<Failure> objections;      // the first is the main one
  bool is_by_revoked_key = false;       // no signer counts, and it is or claims to be a revoked key's
  std::vector<std::string_view> names;  // of the signers in a trust file who count, each once; they are the policy's
  KeyList discounted;                   // those whose signatures are valid, and count for nothing
  bool lost_quorum = false;             // some signers count, but too few, which is all that is wrong; one is revoked

  bool accepted() const { return objections.empty(); }
};

// Replaces what `judgement` held, in the same memory, so that accepting an item allocates nothing.
void judge(const Policy& policy, const Evidence& evidence, Judgement& judgement);

// What the judge would say of an item with these terms, once these keys had signed it.
std::vector<Failure> foreseen_objections(const Policy& policy, const Envelope& envelope, const Keyring& keys,
                                         const Terms& terms);

// Why a certificate itself is not accepted, under a policy that has chains.
std::optional<Failure> judge_certificate(const Policy& policy, const Chain& chain);

}  // namespace pqsign
