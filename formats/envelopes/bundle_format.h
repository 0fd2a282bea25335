// An envelope in which several keys sign one statement about many files.
#pragma once

#include "formats/envelopes/claims.h"
#include "formats/envelopes/envelope.h"

namespace pqsign {

struct SignedFile {
  std::string name;  // as read, it is unchecked
  Digest digest;
  std::vector<Digest> other_digests;  // as read
};

// A release of ours or, with a predicate of another type, an attestation.
struct Statement {
  struct Predicate {
    std::string type;
    std::string json;
  };

  std::vector<SignedFile> subjects;
  Meta meta;
  std::string created;
  std::optional<int64_t> expires;
  std::optional<Predicate> other_predicate;  // to be written in place of ours
  std::vector<std::string> other_subjects;   // as read: the names, if any, of those that cannot be checked as files
};

// Empty for a release.
using PredicateType = std::optional<std::string>;

// Each call may throw Error.
class Bundle {
 public:
  virtual ~Bundle() = default;

  // Its claims, and the text that they sign. They last until the bundle changes.
  virtual Opened open() const = 0;

  // Whether it is something else than a statement of that type, which statement() would refuse.
  virtual bool is_of_other_type(const PredicateType& type) const = 0;
  virtual Statement statement(const PredicateType& type) const = 0;
  // The string at this JSON Pointer (RFC 6901) within the statement's predicate, for each that leads to one.
  virtual Meta predicate_values(std::span<const std::string> pointers) const = 0;

  // Throws unless encode() would give back all that was read.
  virtual void check_extensible() const = 0;
  virtual void add_signature(const std::string& key_id, Bytes signature) = 0;
  virtual void add_stamps(const StampSource& source) = 0;
  virtual size_t signatures() const = 0;

  // Takes over all that a copy has and this lacks. The copy must be of the same format, and is refused unless its
  // signatures are on the same text.
  virtual void absorb(const Bundle& copy) = 0;
  virtual bool holds_all_of(const Bundle& other) const = 0;

  virtual TextBuffer encode() const = 0;
};

// A new bundle, which has no signature yet. Its text is laid out before any file is read, so that it can be hashed as
// the digests arrive.
class DraftBundle : public Bundle {
 public:
  // In place of the statement's, which must be of the same algorithm. Any thread may call it.
  virtual void set_digest(size_t subject, const Digest& digest) = 0;

  // How much of the text's body is final, once so many of the first subjects have their digests.
  virtual size_t final_size(size_t subjects) const = 0;
};

// Each call may throw Error.
class BundleFormat {
 public:
  virtual ~BundleFormat() = default;

  virtual void check_predicate_type(std::string_view type) const = 0;
  virtual std::string read_predicate(SecretBytes text) const = 0;

  virtual std::unique_ptr<DraftBundle> create(const Statement& statement) const = 0;
  // A file holds at least one.
  virtual std::vector<std::unique_ptr<Bundle>> read(SecretBytes text) const = 0;

  // Whether a new bundle by `keys` may replace an older file.
  virtual std::optional<ReasonToKeep> reason_to_keep(SecretBytes older, const PredicateType& type,
                                                     const Keyring& keys) const = 0;
};

}  // namespace pqsign
