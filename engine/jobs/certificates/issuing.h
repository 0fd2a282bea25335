// Turns applications into certificates, a batch at a time: many verifications under many keys, and then many signatures
// under one. The command's streams and the library's batches both run on it.
#pragma once

#include "engine/core/base/failure.h"
#include "engine/session/signer.h"
#include "formats/certificates/certificate_writer.h"
#include "formats/certificates/issuer.h"
#include "formats/certificates/profile.h"
#include "formats/certificates/request.h"

namespace pqsign {

struct IssuingSources {
  std::string certificate;  // the issuer's, with any above it
  std::string profile;
};

// The session's only key, as an authority with a profile. Any thread may use it.
struct Authority {
  // Throws Error unless it could issue under that profile now.
  Authority(const Session& session, const IssuingSources& sources);

  // Of a certificate that is issued now. Throws Error if there can be none.
  Validity validity() const;

  const pki::Profile profile;
  const KnownKey& key;
  const pki::Issuer issuer;
  const pki::KeyAlgorithms key_algorithms;
};

// For one thread. Begin, add the items, issue, and take the results. For a key of one of our schemes, nothing here
// allocates, locks or calls libcrypto for each item.
class Issuing {
 public:
  Issuing(Session& session, const Authority& authority);

  void begin(const Devices::Device& device, size_t expected_items);

  // `read` fills in the item's application, or throws Error. What that points to need not outlast the call.
  template <class Read>
  void add(Read read) {
    Item& item = next_item();
    try {
      read(application_);
      item.failure = admit(item);
    } catch (const Error& error) {
      item.failure = Failure::of(error);
    }
  }
  void add_failed(const Failure& failure) { next_item().failure = failure; }

  // Throws Error if the job cannot go on.
  void issue();

  // Null if the item has a certificate. The other two are for one that has.
  const Failure* failure(size_t index) const { return items_[index].failure ? &*items_[index].failure : nullptr; }
  ByteView serial(size_t index) const { return element(ByteView(serials_), index, pki::serial_size); }
  void append_certificate(size_t index, TextBuffer& der) const;

 private:
  struct Item {
    std::optional<Failure> failure;
    size_t start = 0;  // of its signed part; and these three also count in signed_parts_
    size_t end = 0;
    size_t key_start = 0;
    size_t key_end = 0;
    std::optional<Ticket> proof;
    Ticket ticket{};
    ByteView signature;
  };

  Item& next_item();
  std::optional<Failure> admit(Item& item);
  std::optional<Failure> add_proof(Item& item);
  void verify_proofs();
  void identify_key(const Item& item, ByteView identifier);
  void identify_keys();
  void identify_authorities(std::span<const Item> items);
  void identify_keys_in_lanes(std::span<const Item> items);
  void sign();
  ByteView part(size_t start, size_t end) const { return as_bytes(signed_parts_.view()).subspan(start, end - start); }

  const Authority& authority_;
  Devices& devices_;
  const Pool<Batcher>::Loan verifier_;
  Signer signer_;
  pki::CertificateWriter writer_;
  const Devices::Device* device_ = nullptr;

  pki::Application application_;
  Key applicant_;
  std::vector<Item> items_;
  size_t identified_ = 0;  // so many of them have their keys' identifiers
  Bytes serials_;
  TextBuffer signed_parts_;
};

}  // namespace pqsign
