// What an envelope says of itself once it is opened. None of it is trusted: it becomes evidence only by being verified.
#pragma once

#include <map>

#include "engine/core/base/failure.h"
#include "engine/core/scheme/message.h"

namespace pqsign {

// The pairs that a signer adds to what it signs.
using Meta = std::map<std::string, std::string>;

// What a signature says of its own life.
struct SignatureDates {
  int64_t made = 0;
  std::optional<int64_t> expires;
};

// One signature. It points into what was opened.
struct Claim {
  ByteView signature;
  std::optional<std::string_view> key_id;  // it counts under no other key
  std::optional<std::string_view> alg;     // nor under another algorithm
  std::string_view key_hint;               // the id of the key to try first
  const Key* own_key = nullptr;            // that came with it

  // What was signed, unless that is the envelope's `text`, or the very bytes of a file.
  std::optional<Message> message;
  bool signs_content = false;

  std::optional<Failure> fault;   // why it cannot count, whatever the key
  std::span<const Bytes> stamps;  // time stamps, which claim to be on `signature`
  std::optional<SignatureDates> dates;

  ByteView certificate;      // that it gives as its signer's
  ByteView certificates;     // all that came with it, one after another
  bool is_mismatch = false;  // its fault is that it was made on other content, which takes no key to see
};

// What the signed bytes say of their own use.
struct Terms {
  std::optional<int64_t> not_before;
  std::optional<int64_t> expires;
  Meta values;
  std::optional<Failure> unreadable;  // why they are not known
  std::string name_space;             // what the signature is for, where its format says so

  bool empty() const { return !not_before && !expires && values.empty() && !unreadable && name_space.empty(); }
};

// A text that may be too long to copy: its header, and then its body.
struct SignedText {
  std::string header;
  ByteView body;

  std::array<ByteView, 2> parts() const { return {as_bytes(header), body}; }
  uint64_t size() const { return header.size() + body.size(); }
};

struct Opened {
  std::vector<Claim> claims;
  Terms terms;
  Framing framing;
  std::optional<SignedText> text;  // that every claim signs
  std::optional<Failure> doubt;    // the likely cause, should no claim be valid

  // For the next item, in the same memory.
  void clear() {
    claims.clear();
    if (!terms.empty()) terms = {};
    framing = {};
    text.reset();
    doubt.reset();
  }
};

}  // namespace pqsign
