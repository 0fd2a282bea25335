// One line's way to its claims, whether its signature is in it or in a list.
#pragma once

#include "engine/io/line_reader.h"
#include "engine/jobs/files/signature_list.h"
#include "formats/envelopes/line_format.h"

namespace pqsign {

// For one thread.
class LineClaims {
 public:
  // `list` is null if each line holds its own signature.
  LineClaims(const LineFormat& format, SignatureList* list) : opener_(format.opener()) {
    if (list != nullptr) finder_.emplace(*list);
  }

  // Says why the line fails, unless it has claims. They last until the next line is opened, as do its id and size.
  // `text()` may throw Error.
  template <class Text>
  std::optional<Failure> open(uint64_t line, Text text) {
    std::optional<Failure> failure;
    try {
      opened_.clear();
      failure = opener_->open(text(), opened_);
    } catch (const Error& error) {
      failure = Failure::of(error);
    }
    if (!finder_) return failure;

    if (!failure) return take_listed_signature(line);
    finder_->set_aside({.line = line});  // so that the line does not fail a second time, as missing
    return failure;
  }

  const Opened& opened() const { return opened_; }
  std::string_view id_of(const Lines::Line& line) const { return line.too_long ? "" : opener_->id(); }
  uint64_t bytes() const { return opener_->bytes(); }

  // Marks the entries of the lines that other shards verify.
  void set_aside_others(const Lines& lines);

  // Appends what holds the line's signature, as it is: the line, or its entries in the list.
  void copy_stored(const Lines& lines, const Lines::Line& line, TextBuffer& out);

 private:
  std::optional<Failure> take_listed_signature(uint64_t line);

  const std::unique_ptr<LineOpener> opener_;
  std::optional<SignatureList::Finder> finder_;
  Opened opened_;
};

}  // namespace pqsign
