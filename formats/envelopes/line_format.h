// An envelope that gives each line of a stream a signature of its own. Each line is followed by line_padding readable
// bytes, and each thread has its own wrapper or opener.
#pragma once

#include "formats/envelopes/claims.h"
#include "formats/envelopes/envelope.h"
#include "formats/lists/record.h"

namespace pqsign {

class LineWrapper {
 public:
  // It lasts until the next line is read.
  struct Unsigned {
    Message message;
    std::optional<std::string_view> key_id;  // of the key that the line asks for
    std::optional<std::string_view> alg;
    uint64_t bytes = 0;
  };

  struct Signed {
    std::string_view line;
    const Label& label;
    bool named_key;  // whether its Unsigned had these
    bool named_alg;
    const KnownKey& key;
    ByteView signature;
  };

  virtual ~LineWrapper() = default;

  // Throws Error.
  virtual Unsigned read(std::string_view line) = 0;

  // Of the line that was read last, even if that failed. It is JSON, and points into the line.
  virtual std::string_view id() const { return ""; }

  // The length of the line's token, without its end, if the format has tokens and knows that before they are signed.
  virtual std::optional<size_t> token_size(std::string_view /*line*/, const KnownKey& /*key*/) const { return {}; }

  // Appends a line of output. Many other lines may have been read meanwhile.
  virtual void write(const Signed& item, TextBuffer& out) = 0;
};

class LineOpener {
 public:
  virtual ~LineOpener() = default;

  // Gives the line its claims, which last until the next one is opened; or says why it fails; or throws Error. Where
  // the signatures are in a list, there is one claim, and the caller gives it its signature.
  virtual std::optional<Failure> open(std::string_view line, Opened& opened) = 0;

  // Of the line that was opened last: as for LineWrapper, and the size of its message.
  virtual std::string_view id() const { return ""; }
  virtual uint64_t bytes() const = 0;

  // The message itself, if that line is a token: one that holds both its message and its signature.
  virtual ByteView payload() const { return {}; }
};

// Any thread may use it, once it is prepared.
class LineFormat : public ItemFormat {
 public:
  // Whether a stream is text, which is decoded and whose blank lines are no items, or else lines of any bytes.
  struct Input {
    bool is_text;
    bool holds_signatures = false;  // and so has longer lines
    bool names_keys = false;        // a line may say which key is to sign it
    bool is_repeated = false;       // a line becomes part of the output
  };

  virtual Input input_to_sign() const = 0;
  virtual Input input_to_verify() const = 0;

  // In a job that re-signs, a wrapper reads the lines that an opener has accepted, and takes no notice of whose they
  // are.
  virtual std::unique_ptr<LineWrapper> wrapper() const = 0;
  virtual std::unique_ptr<LineOpener> opener() const = 0;

  // Whether its output may replace a file that has this line.
  virtual std::optional<ReasonToKeep> reason_to_keep(std::string_view older_line) const = 0;

  // Some lines are not ours to replace unless one of our keys signed them. Those that have the same mark are taken to
  // be one key's, so that only the first need be verified.
  virtual bool lines_have_owners() const { return false; }
  virtual std::string_view mark_of_owner(std::string_view /*older_line*/) const { return ""; }

  // For the summary: what a user might take to have been verified, and was not.
  virtual std::string_view unchecked() const { return ""; }
};

}  // namespace pqsign
