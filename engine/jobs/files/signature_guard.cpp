#include "engine/jobs/files/signature_guard.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/parallel_sort.h"

namespace pqsign {

SignatureGuard::SignatureGuard(Job& job, const FileList& list, const SignaturePlace& place, const ChosenFormat& format,
                               const Keyring& keys, const SignatureFiles& files)
    : plan_(job.plan()),
      cancellation_(job.cancellation()),
      root_(list.root),
      place_(place),
      format_(format),
      other_form_(format.in_other_form(job.environment())),
      keys_(keys),
      files_(files),
      kind_{"the signature",
            [&](OlderFile& older) { return format.reason_to_keep(older, FileFormat::Name::ItemsOwn, keys); }} {
  for (const auto* some : {&list.files, &list.other_shards}) {
    for (const InputFile& file : *some) items_.push_back(file.stamp.id);
  }
  parallel_sort(std::span(items_), job.devices().threads());
}

bool SignatureGuard::is_item(const FileId& id) const { return std::ranges::binary_search(items_, id); }

SignatureGuard::Approved SignatureGuard::check_writable(const InputFile& file) const {
  if (is_single() || is_in_place()) return std::nullopt;  // the plan has done so
  const std::string path = files_.path_of(file);
  check_no_twin(file);
  const auto older = status_of(path);
  if (!older) return std::nullopt;
  if (const std::string* input = plan_.input(id_of(*older))) {
    throw RefusedError(fmt::format("will not replace {}: it is {}", path, *input),
                       "write the signatures elsewhere, with {--signature-dir} or {--signatures}");
  }
  if (is_item(id_of(*older))) {
    throw RefusedError(fmt::format("will not replace {}: it is itself an item", path),
                       format_.row().signs_within()
                           ? "give {--signature-dir} another directory, or else give {--in-place}"
                           : "leave the .sig files out of the list, as {--tree} does, or use {--signature-dir}");
  }
  plan_.check_replaceable(path, kind_);
  return id_of(*older);
}

// The items /a/b, outside the root, and a/b have one mirror.
void SignatureGuard::check_no_twin(const InputFile& file) const {
  if (place_.kind != SignaturePlace::Kind::Directory || !file.path.starts_with('/')) return;
  const std::string name = root_.stored_name(file.path);
  const auto twin = name.starts_with('/') ? status_of(root_.locate(name.substr(1))) : std::nullopt;
  if (twin && id_of(*twin) != file.stamp.id && is_item(id_of(*twin))) {
    throw RefusedError(fmt::format("{} is also the signature of {}", files_.path_of(file), name.substr(1)));
  }
}

// An older copy may have gained signatures that its source lacks.
void SignatureGuard::check_no_loss(const InputFile& file, ByteView stored) const {
  if (!format_.row().signs_within() || is_in_place()) return;
  const std::string path = files_.path_of(file);
  if (is_single() && Output::is_live(path)) return;
  const auto reason_to_keep = [&](OlderFile& older) {
    const SecretBytes content = older.take_up_to(format_.row().largest);
    const auto reason = format_->reason_to_keep(content, FileFormat::Name::Chosen, keys_);
    const auto name = is_single() ? FileFormat::Name::Chosen : FileFormat::Name::ItemsOwn;
    return reason ? reason : format_->loss_in_replacing(content, stored, name, keys_);
  };
  plan_.check_replaceable(path, {kind_.what, reason_to_keep});
}

// An item may be read for hours, and its signature may then wait for a group. By then either name may lead to another
// file, however old, since renaming a directory changes no time below it.
void SignatureGuard::check_again(const InputFile& file, std::string_view text, Approved approved) const {
  constexpr time_t coarsest_file_time = 2;
  const auto older = status_of(files_.path_of(file));
  if (is_in_place()) {
    file.was_read = false;  // so that our own change is not held against it
    if (!older || stamp_of(*older) != file.stamp) throw changed_while_read("the file");
    return;
  }

  if (!file.is_pipe) confirm_still(file.stamp, root_.locate(file.path), "the file");
  if (!older || (approved == id_of(*older) && older->st_ctime + coarsest_file_time < began_)) return;
  check_writable(file);
  check_no_loss(file, as_bytes(text));
}

// Null unless the signature goes where `verify` looks for the item's, under one of two names that it reads together.
const ChosenFormat* SignatureGuard::form_beside(const InputFile& file) const {
  if (!other_form_ || !is_single()) return other_form_.get();
  const OptionalPath written = destination_of(place_.path);
  const auto is_written = [&](const ChosenFormat& form) {
    return written && written == destination_of(root_.locate(file.path).append(form.extension()));
  };
  return is_written(format_) ? other_form_.get() : is_written(*other_form_) ? &format_ : nullptr;
}

std::optional<SignatureGuard::OtherForm> SignatureGuard::other_form_to_renew(const InputFile& file,
                                                                             std::span<const Claim> replaced) const {
  const ChosenFormat* form = form_beside(file);
  if (form == nullptr) return std::nullopt;
  std::string path = is_single() ? root_.locate(file.path) : files_.path_of(file);
  if (!is_single()) path.resize(path.size() - format_.extension().size());
  path.append(form->extension());
  const auto older = status_of(path);
  if (!older || !S_ISREG(older->st_mode)) return std::nullopt;

  const auto [own, others] = count_signatures(path, replaced);
  if (own == 0) return std::nullopt;
  const bool is_input = plan_.input(id_of(*older)) != nullptr || is_item(id_of(*older));
  if (is_input || (others > 0 && !plan_.is_forced())) {
    throw RefusedError(fmt::format("will not renew {}, which is read along with the new signature: it {}", path,
                                   is_input ? "is an input" : "also holds another key's"),
                       "sign with all of its keys, or move it away");
  }
  return OtherForm{*form, std::move(path)};
}

// Those in the file that name a signing key or a replaced one, and the rest.
std::pair<size_t, size_t> SignatureGuard::count_signatures(const std::string& path,
                                                           std::span<const Claim> replaced) const {
  const ChosenFormat& form = *other_form_;
  std::optional<SecretBytes> text = read_signature_file(form, path, Pipes::NotAwaited, cancellation_);
  const std::unique_ptr<FileOpener> opener = form->opener();
  Content unread;
  Opened opened;
  if (!text || opener->open(form.stored_in(std::move(*text)), unread, opened)) return {};
  const size_t own = std::ranges::count_if(opened.claims, [&](const Claim& claim) {
    return claim.key_id &&
           (keys_.find(*claim.key_id) != nullptr || std::ranges::count(replaced, claim.key_id, &Claim::key_id) > 0);
  });
  return {own, opened.claims.size() - own};
}

}  // namespace pqsign
