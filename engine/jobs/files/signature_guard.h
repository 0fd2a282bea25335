// Which older files an item's signature file may replace.
#pragma once

#include <ctime>

#include "engine/jobs/files/signature_files.h"

namespace pqsign {

// Each check throws Error if the signature would replace something that it must not. Any thread may use it.
class SignatureGuard {
 public:
  SignatureGuard(Job& job, const FileList& list, const SignaturePlace& place, const ChosenFormat& format,
                 const Keyring& keys, const SignatureFiles& files);

  // The older file that was found fit to be replaced, if there was one.
  using Approved = std::optional<FileId>;

  // Before the item is read; once its signature is made; and just before that takes its place.
  Approved check_writable(const InputFile& file) const;
  void check_no_loss(const InputFile& file, ByteView stored) const;
  void check_again(const InputFile& file, std::string_view text, Approved approved) const;

  // An older signature in the format's other form, by these keys or by those of the claims that are being replaced.
  struct OtherForm {
    const ChosenFormat& form;
    std::string path;
  };
  std::optional<OtherForm> other_form_to_renew(const InputFile& file, std::span<const Claim> replaced) const;

 private:
  bool is_single() const { return place_.kind == SignaturePlace::Kind::File; }
  bool is_in_place() const { return place_.kind == SignaturePlace::Kind::Within; }
  bool is_item(const FileId& id) const;
  void check_no_twin(const InputFile& file) const;
  const ChosenFormat* form_beside(const InputFile& file) const;
  std::pair<size_t, size_t> count_signatures(const std::string& path, std::span<const Claim> replaced) const;

  const Plan& plan_;
  const Cancellation& cancellation_;
  const Root& root_;
  const SignaturePlace& place_;
  const ChosenFormat& format_;
  const std::unique_ptr<ChosenFormat> other_form_;
  const Keyring& keys_;
  const SignatureFiles& files_;
  const OutputKind kind_;
  const time_t began_ = std::time(nullptr);
  std::vector<FileId> items_;  // sorted
};

}  // namespace pqsign
