// Turns claims into evidence, in batches, and has the judge weigh it. Every signature that is verified passes here.
#pragma once

#include <set>

#include "engine/session/session.h"
#include "engine/trust/judge.h"
#include "formats/envelopes/content.h"

namespace pqsign {

// For one thread, under the session's policy. Begin, add the items, verify, and take the judgements.
class Verifier {
 public:
  // A key that an item brings has no id until one is computed, which takes longer than verifying on a GPU.
  enum class OwnKeyIds { WhereNeeded, Always };

  Verifier(Session& session, const Envelope& envelope, OwnKeyIds ids = OwnKeyIds::WhereNeeded);

  // Before a file is read. Gives `content`, which has none yet, a hash for each key that could have signed its bytes.
  // Says why it need not be read, if no key could have made any claim. Throws Error.
  std::optional<Failure> ask(const Opened& opened, Content& content);

  // An item may be tried under many keys, so a batch is sent on whenever it has about `batch_size` tries.
  void begin(const Devices::Device& device, size_t expected_items, size_t batch_size);
  bool is_full() const { return tries_so_far_ >= batch_size_; }

  // Nothing that it is given need last beyond the call.
  void add(const Opened& opened, const Content* content = nullptr);
  void add_failed(Failure failure);

  // Whether verify() may ask for the item that was added last.
  bool may_reopen_last() const { return items_.back().has_other_tries; }

  // A claim is tried first under the key that it hints at. If it fails there, `reopen(item)` must give it again.
  void verify(const std::function<const Opened&(size_t item)>& reopen);

  // Calls `take(item, judgement)` for each item, in order. The keys last until the next begin().
  template <class Take>
  void for_each_judgement(Take take) {
    for (size_t item = 0; item < items_.size(); ++item) take(item, judgement_of(item));
  }

  // All of that for one item.
  Judgement judge_alone(const Opened& opened, const Content* content = nullptr);

  // The same for a text whose terms are still being read. `terms()` is called once the text has been hashed.
  Judgement judge_alone(const Opened& opened, const std::function<Terms()>& terms);

  // Of the keys that items have brought.
  const std::set<const Algorithm*>& own_algorithms() const { return own_algorithms_; }

 private:
  static constexpr uint32_t no_notes = UINT32_MAX;
  static constexpr size_t longest_copied_text = size_t{64} << 10;

  struct Item {
    uint32_t notes = no_notes;
    uint32_t claims = 0;
    uint32_t claims_tried = 0;
    uint32_t claims_valid = 0;
    bool has_other_tries = false;
  };

  struct StampedClaim {
    uint32_t claim;
    Bytes signature;
    std::vector<Bytes> stamps;
  };

  // What few items have.
  struct Notes {
    Terms terms;
    std::vector<Failure> untried;
    KeyList alleged;
    std::vector<StampedClaim> stamped;
    std::map<uint32_t, SignatureDates> dates;  // by claim
    std::optional<Failure> failure;            // in place of a judgement
    bool names_revoked_key = false;
  };

  struct Try {
    uint32_t item;
    uint32_t claim;
    const KnownKey* key;
    Ticket ticket;
  };

  struct Match {
    uint32_t item;
    uint32_t claim;
    const KnownKey* key;
  };

  Notes& notes_of(uint32_t item);
  void note_stamps(uint32_t item, const Opened& opened);
  void attest(const Match& match);
  void add_text(uint32_t item, const Opened& opened);
  void add_claims(uint32_t item, const Opened& opened, const Content* content);
  std::optional<Failure> choose_keys(uint32_t item, const Opened& opened, const Claim& claim);
  std::optional<Failure> try_own_key(uint32_t item, uint32_t index, const Claim& claim);
  void try_keys(uint32_t item, uint32_t index, const Opened& opened);
  void try_other_keys(uint32_t item, const Opened& opened, std::span<const Match> matched);
  void note_try(uint32_t item, uint32_t claim, const KnownKey* key, Ticket ticket);
  template <class Add>
  void add_tries(uint32_t item, Add add);
  void run_tries();
  void verify_alone(const Opened& opened, const Content* content);
  const Judgement& judgement_of(size_t item);

  Session& session_;
  Devices& devices_;
  const Policy& policy_;
  const Envelope& envelope_;
  const OwnKeyIds ids_;
  const Pool<Batcher>::Loan batcher_;

  const Devices::Device* device_ = nullptr;
  size_t batch_size_ = 0;
  size_t tries_so_far_ = 0;
  std::vector<Item> items_;
  std::vector<Notes> notes_;
  std::vector<Try> tries_;
  std::vector<Match> matches_;  // by item, once verify() has returned
  size_t matches_judged_ = 0;
  std::deque<KnownKey> own_keys_;  // less the keys' bytes
  std::set<const Algorithm*> own_algorithms_;

  KeyList keys_;
  std::vector<StampedSignature> stamps_;
  std::vector<DatedSignature> dates_;
  Bytes joined_text_;
  const Terms no_terms_{};
  Judgement judgement_;
};

}  // namespace pqsign
