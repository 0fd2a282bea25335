// The seam that decides which bytes are signed for a file, and how its signature is stored.
#pragma once

#include "engine/jobs/files/file_reader.h"
#include "engine/jobs/run/verdicts.h"

namespace pqsign {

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
    // What is stored for the file. It lasts as long as `signature` does, and until the next ask().
    virtual ByteView wrap(ByteView signature) = 0;
  };

  // The way from what was stored for one file to its verdict, in the same manner.
  class Opening {
   public:
    virtual ~Opening() = default;

    // `stored.signature` is what wrap() gave, if it is genuine, and lasts until the file has its verdict.
    virtual std::optional<Failure> ask(FileTask& task, const Claim& stored) = 0;
    virtual std::optional<Failure> add_tries(const FileTask& task, Verdicts& verdicts) = 0;
  };

  virtual ~FileEnvelope() = default;

  // Throws Error if the envelope cannot be had with a key of one of these algorithms.
  virtual void check_keys(Algorithms algorithms) const = 0;

  virtual std::unique_ptr<Wrapping> wrapping() const = 0;
  virtual std::unique_ptr<Opening> opening(const Policy& policy) const = 0;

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

}  // namespace pqsign
