// An envelope that gives each file a signature of its own.
#pragma once

#include "formats/envelopes/claims.h"
#include "formats/envelopes/content.h"
#include "formats/envelopes/envelope.h"

namespace pqsign {

// One file's way to its signature. It is used again for the next file. Each call may throw Error.
class FileWrapper {
 public:
  struct Signing {
    std::span<const KnownKey* const> keys;  // no more than the row's most_signers; they last until wrap()
    SignOptions options;
    Framing framing;
  };

  virtual ~FileWrapper() = default;

  // Asks for what must be computed from the file's bytes.
  virtual void ask(Content& content, const Signing& signing) = 0;

  // Once the file has been read: why it must not be signed, and else what that one of the keys is to sign.
  virtual std::optional<Failure> objection() { return std::nullopt; }
  virtual Message message(const Content& content, size_t key) = 0;

  // What is stored for the file, given a signature by each key.
  virtual Bytes wrap(std::span<const ByteView> signatures) = 0;

  // Where signatures lie within the file, that takes the place of so many of its first bytes.
  virtual uint64_t replaced_size() const { return 0; }
  // And once such a file has been read: whether wrap() would change more of it than these keys' signatures.
  virtual bool would_mend() const { return false; }
};

// The way from what was stored for one file to its claims, in the same manner.
class FileOpener {
 public:
  virtual ~FileOpener() = default;

  // `stored` is what wrap() gave, if it is genuine. Adds a claim for each signature, and asks for the digests that they
  // need; or says why the whole is invalid. Where signatures lie within the file, nothing is stored: complete() then
  // adds the claims, or else a doubt.
  virtual std::optional<Failure> open(Bytes stored, Content& content, Opened& opened) = 0;

  // Once the file has been read: gives a message or a fault to each claim that does not sign the content itself.
  // It throws no Error.
  virtual void complete(const Content& /*content*/, Opened& /*opened*/) {}
};

// Any thread may use it, once it is prepared.
class FileFormat : public ItemFormat {
 public:
  virtual std::unique_ptr<FileWrapper> wrapper() const = 0;
  virtual std::unique_ptr<FileOpener> opener() const = 0;

  // Between what is stored and its file. Decoding takes any bytes, and leaves it to an opener to refuse them.
  virtual bool is_text() const = 0;
  virtual std::string encode(ByteView stored) const { return std::string(as_text(stored)); }
  virtual Bytes decode(ByteView file) const { return {file.begin(), file.end()}; }

  // Whether a signature by `keys` may replace an older file, which is cut short if it is larger than any such file.
  // More is taken for a signature at an item's own signature file, so that a damaged one can be mended.
  enum class Name { ItemsOwn, Chosen };
  virtual std::optional<ReasonToKeep> reason_to_keep(ByteView older, Name name, const Keyring& keys) const = 0;

  // Where signatures lie within the file: whether putting one that begins with `newer` in the place of an older signed
  // copy would lose a signature that is not by `keys`, or another file.
  virtual std::optional<ReasonToKeep> loss_in_replacing(ByteView /*older*/, ByteView /*newer*/, Name /*name*/,
                                                        const Keyring& /*keys*/) const {
    return std::nullopt;
  }

  // Of a clear signature: the text that it claims to sign, and nothing that stands around that. Throws Error.
  virtual SecretBytes text_in(ByteView /*stored*/) const { return {}; }

  // For the summary: what a user might take to have been verified, and was not.
  virtual std::string_view unchecked() const { return ""; }
};

// The rest is for the formats themselves.

// As with a bare signature of the wrong length, this is a mismatch and not an error.
inline Failure unreadable_signature(const Error& error) {
  return {Status::Invalid, error.what(), "get the signature again, or ask its signer for another"};
}

// `reason` completes "will not replace FILE, which ...".
inline ReasonToKeep keep_signature_file(std::string reason) {
  return {std::move(reason), "{--force} replaces it, and {--signature-dir} writes elsewhere"};
}

// For a file that begins as the format does.
ReasonToKeep keep_unreadable(const Error& error);

// Whether a crash may have left this of a signature in any format: sectors of zeros, or a start too short to tell.
bool is_remnant(ByteView file);

inline ReasonToKeep signed_by_another(std::string_view key) {
  return keep_signature_file("holds a signature by another key, " + std::string(key));
}

}  // namespace pqsign
