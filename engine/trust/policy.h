// Whose signatures count, how many it takes, what they must say, and when.
#pragma once

#include <map>

#include "engine/keys/key_files.h"
#include "engine/keys/revocations.h"
#include "engine/trust/chains.h"
#include "formats/envelopes/claims.h"
#include "formats/stamps/authority.h"
#include "formats/trust/allowed_signers.h"
#include "formats/trust/trust_file.h"

namespace pqsign {

struct Requirements {
  // Whether a trust file's threshold and required signers apply.
  enum class Quorum {
    Needed,
    Waived,         // for a job that adds a signature to those that are there
    UnlessOwnKeys,  // for one that replaces them, whose own earlier work is done
  };

  unsigned threshold = 1;
  Sources keys;                                    // each must have signed
  std::multimap<std::string, std::string> values;  // each must have been signed
  bool no_forgeries = false;                       // a signature that claims to be a trusted key's must be valid
  std::optional<int64_t> time;                     // at which every date must hold; by default, now
  Quorum quorum = Quorum::Needed;
};

struct Trust {
  Sources keys;
  Sources revoked;
  bool own_keys = false;  // each item may bring its own key, which authenticates no signer
  Requirements requirements;
  Sources authorities;              // whose time stamps count
  std::optional<std::string> file;  // a trust file, in place of `keys` and `authorities`; the rest can only tighten it
  ChainTrust chains;                // in place of `keys`, if it has authorities

  // OpenSSH's file, in place of those. A key then counts only as a line there allows it to sign for the principal.
  std::optional<std::string> allowed_signers;
  std::string principal;
};

// It never changes, and any thread may use it. Only judge() draws a conclusion from it.
class Policy {
 public:
  // One of a trust file's.
  struct NamedSigner {
    std::string name;
    bool has_post_quantum_key;  // even one that is revoked
  };

  // Loads the keys. Those that are not taken are passed over, as any other that cannot be used is.
  Policy(const Environment& environment, const Trust& trust, KeysTaken taken = ClassicalKeys::Accepted);

  // Trusts the public halves of a job's own keys too. They do not make it need a post-quantum signature.
  Policy(const Environment& environment, const Keyring& keys, const Trust& others = {},
         KeysTaken taken = ClassicalKeys::Accepted);

  // For a trust file that has been read already, from `source`.
  Policy(const Environment& environment, const TrustFile& file, const std::string& source);

  const Catalogue& catalogue() const { return catalogue_; }
  const Requirements& requirements() const { return requirements_; }

  // Each counts only within its periods. The only revoked keys among them are those that a time stamp may excuse.
  const Keyring& trusted() const { return trusted_; }
  bool trusts_own_keys() const { return trusts_own_keys_; }
  bool is_of_this_job(const KnownKey& key) const { return std::ranges::binary_search(job_keys_, key.id); }

  // The trusted keys as they were given, with any that are revoked.
  const Keyring& given() const { return revokes_any() ? given_ : trusted_; }

  // The ids of the keys that must have signed.
  const std::vector<std::string>& required() const { return required_.ids; }
  bool needs_post_quantum() const { return needs_post_quantum_; }

  // The revoked keys that are known by more than their ids.
  const Keyring& revoked() const { return revocations_.keys; }
  bool revokes_any() const { return !revocations_.sources.empty() || !revoked_since_.empty(); }

  // What is said of a signature by this key, if it is revoked; and the moment before which a time stamp excuses that.
  std::optional<Failure> revocation(std::string_view key_id) const;
  std::optional<int64_t> revoked_since(std::string_view key_id) const;

  bool trusts_stamps() const { return !authorities_.empty(); }
  // Empty unless the token is a trusted stamp on that signature.
  std::optional<StampedTime> attested(ByteView token, ByteView signature) const;

  // Null unless the keys that count are those that an authority has certified.
  const Chains* chains() const { return chains_.get(); }
  // For the summary: what is not checked of an item, given what its format says of that.
  std::string_view unchecked(std::string_view by_format) const;

  // What a trust file adds. Without one, these are empty.
  const std::string& file_name() const { return file_name_; }
  std::optional<int64_t> file_expires() const { return file_expires_; }
  const NamedSigner* signer_of(const KnownKey& key) const;
  const std::vector<const NamedSigner*>& required_signers() const { return required_signers_; }

  // What an allowed_signers file adds. Without one, these are empty. With one, each trusted key has a line.
  const std::string& principal() const { return principal_; }
  std::span<const AllowedSigner> lines_allowing(const KnownKey& key) const;

  // Throws RequestError if no item with so many signatures, and with or without values, could meet a trust file's
  // rules.
  void check_attainable(std::string_view noun, size_t most_signers, bool holds_values) const;
  // The same, if what only these keys sign would lack a required signer.
  void check_can_stand_alone(const Keyring& own) const;

 private:
  Policy(const Environment& environment, const Trust& trust, KeysTaken taken, const Keyring& own);
  void adopt(const Environment& environment, const TrustFile& file, const std::string& source, KeysTaken taken);
  void adopt_signer(const TrustFile::Signer& signer, const std::string& source, KeysTaken taken);
  void adopt_transferable(const Environment& environment, const TrustFile& file, const std::string& source,
                          KeysTaken taken);
  void adopt_allowed_signers(std::vector<AllowedSigner> signers, const std::string& source);
  void refuse_if_lapsed_in_file(const KnownKey& key) const;
  void apply_krls();
  void revoke_subkeys();
  void set_aside_revoked_keys();

  Catalogue catalogue_;
  Keyring trusted_;
  Keyring given_;  // empty unless some key is revoked
  bool trusts_own_keys_ = false;
  std::vector<std::string> job_keys_;  // their ids, sorted
  Revocations revocations_;
  std::map<std::string, int64_t, std::less<>> revoked_since_;  // by key id; none of them is in revocations_
  bool needs_post_quantum_ = false;  // revoking the last such key must not make the others enough
  RequiredKeys required_;
  Requirements requirements_;
  StampAuthorities authorities_;
  std::shared_ptr<const Chains> chains_;

  std::string file_name_;
  std::optional<int64_t> file_expires_;
  std::deque<NamedSigner> signers_;
  std::map<std::string, const NamedSigner*, std::less<>> signers_by_key_id_;
  std::vector<const NamedSigner*> required_signers_;

  std::string principal_;
  std::map<std::string, std::vector<AllowedSigner>, std::less<>> allowed_by_key_id_;
};

}  // namespace pqsign
