// The seam that decides which bytes are signed for a file, and how its signature is stored.
#pragma once

#include "engine/jobs/files/file_reader.h"
#include "engine/jobs/run/verdicts.h"

namespace pqsign {

inline constexpr std::string_view sig_extension = ".sig";
inline constexpr std::string_view cms_extension = ".p7s";

class FileEnvelope {
 public:
  // One file's way to its signature. It is used again for the next file. Each call may throw Error.
  class Wrapping {
   public:
    virtual ~Wrapping() = default;

    // Adds to the task what must be computed from the file's bytes.
    virtual void ask(FileTask& task, const KnownKey& key, SignOptions options) = 0;
    // Once the file has been read: what the key is to sign.
    virtual Message message(const FileTask& task) = 0;
    // What is stored for the file.
    virtual Bytes wrap(ByteView signature) = 0;
  };

  // The way from what was stored for one file to its verdict, in the same manner.
  class Opening {
   public:
    virtual ~Opening() = default;

    // `stored` is what wrap() gave, if it is genuine. `known` is what else names its key and algorithm.
    virtual std::optional<Failure> ask(FileTask& task, Bytes stored, Claim known) = 0;
    virtual std::optional<Failure> add_tries(const FileTask& task, Verdicts& verdicts) = 0;
  };

  virtual ~FileEnvelope() = default;

  // Throws Error if the envelope cannot be had with a key of one of these algorithms.
  virtual void check_keys(Algorithms algorithms) const = 0;

  // Comes before any wrapping(), and throws Error unless each of the keys can sign in this envelope.
  virtual void prepare_signing(const Keyring& /*keys*/) {}

  virtual std::unique_ptr<Wrapping> wrapping() const = 0;
  virtual std::unique_ptr<Opening> opening(const Policy& policy) const = 0;

  // For the summary: what a user might take to have been verified, and was not.
  virtual std::string_view unchecked() const { return ""; }

  // A signature file, and what it stores. Decoding gives bytes that open to a failure if the file is something else.
  virtual std::string_view extension() const = 0;
  virtual bool is_text() const = 0;
  virtual std::string encode(ByteView stored) const = 0;
  virtual Bytes decode(const File& file) const = 0;

  // Which older files a signature by one of `keys` may replace. More is taken for a signature at an item's own
  // signature file, so that a damaged one can be mended.
  enum class Name { ItemsOwn, Chosen };
  virtual std::optional<Objection> objection(OlderFile& older, Name name, const Keyring& keys) const = 0;
};

// That of the mode's format, or else an Error. The arguments must outlive it.
std::unique_ptr<FileEnvelope> file_envelope(const Environment& environment, const Mode& mode, bool as_text = false);

// The rest is for the envelopes themselves.

// The whole file or, if it is longer than `limit`, one byte more than that.
Bytes read_stored(const File& file, size_t limit);

// `wanted` completes "the signature is not ...".
Failure in_another_format(Algorithms algorithms, ByteView stored, std::string_view wanted);

// As with a raw signature of the wrong length, this is a mismatch and not an error.
inline Failure unreadable_signature(const Error& error) {
  return {Status::Invalid, error.what(), "get the signature again, or ask its signer for another"};
}

Objection signed_by_another(std::string_view key);

}  // namespace pqsign
