// The format in which one job keeps the signatures of files.
#pragma once

#include "engine/jobs/run/output_kind.h"
#include "formats/envelopes/file_format.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {

// Any thread may use it, once its format is prepared. The mode must outlive it.
class ChosenFormat {
 public:
  ChosenFormat(const Catalogue& catalogue, const Mode& mode, bool as_text = false, bool resumes = false,
               bool resigns = false)
      : mode_(mode),
        resumes_(resumes),
        row_(envelope_for(catalogue.envelopes, mode.format, mode.clear ? Subject::ClearText : Subject::Files)),
        extension_(as_text && !row_.text_extension.empty() ? row_.text_extension : row_.extension),
        format_((mode.clear ? row_.clear_texts : row_.files)(
            {.catalogue = catalogue, .mode = mode, .as_text = as_text, .resigning = resigns})),
        for_older_text_(resigns ? row_.files({.catalogue = catalogue, .mode = mode, .as_text = true}) : nullptr) {}

  const Envelope& row() const { return row_; }
  std::string_view extension() const { return extension_; }
  FileFormat* operator->() const { return format_.get(); }

  // Null unless its signature files have one name as text and another as binary.
  std::unique_ptr<ChosenFormat> in_other_form(const Catalogue& catalogue) const {
    if (row_.text_extension.empty()) return nullptr;
    return std::make_unique<ChosenFormat>(catalogue, mode_, extension_ != row_.text_extension);
  }

  // For a file that may have a context of its own. Throws Error if it may not.
  Framing framing_with(std::optional<ByteView> own_context) const {
    check_own_context(row_, own_context);
    return framing_of(mode_, own_context);
  }

  // The file for what is stored. One that is signed anew stays text if it was, since its readers may take nothing else.
  std::string encode(ByteView stored, std::string_view older_file) const {
    const bool stays_text = for_older_text_ && (is_utf8(older_file) || has_utf16_mark(older_file));
    return (stays_text ? for_older_text_ : format_)->encode(stored);
  }

  // What a signature file holds, however it was saved.
  Bytes stored_in(SecretBytes file) const { return format_->decode(decode_if_text(std::move(file))); }

  std::optional<ReasonToKeep> reason_to_keep(OlderFile& older, FileFormat::Name name, const Keyring& keys) const {
    const SecretBytes content = older.take_up_to(row_.largest);
    std::optional<ReasonToKeep> reason = format_->reason_to_keep(content, name, keys);
    if (reason && older.whole && name == FileFormat::Name::ItemsOwn && (reason->is_damage || is_remnant(content))) {
      return resumes_ ? std::nullopt
                      : std::optional<ReasonToKeep>(
                            {reason->reason, "{--resume} mends a damaged signature, and {--force} replaces anything"});
    }
    return reason;
  }

 private:
  const Mode& mode_;
  const bool resumes_;
  const Envelope& row_;
  const std::string_view extension_;
  const std::unique_ptr<FileFormat> format_;
  const std::unique_ptr<FileFormat> for_older_text_;
};

}  // namespace pqsign
