#include "cli/signature_store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "engine/schemes/table.h"
#include "formats/envelopes/signature_file.h"
#include "formats/lists/names.h"

namespace pqsign {
namespace {

// Up to here a sync of each file is quicker than one of the whole file system, with whatever else is waiting there.
constexpr size_t few_files = 8;
constexpr size_t many_files = 32768;

// A copy of the descriptor, without the lock of a PendingFile, which it would otherwise keep.
File handle_on(const File& file) {
  flock(file.descriptor(), LOCK_UN);
  return File::duplicate(file.descriptor(), file.name());
}

OptionalText single_file(const JobOptions& options) {
  return !options.output && options.files == std::vector<std::string>{"-"} ? "-" : options.output;
}

}  // namespace

std::optional<Bytes> read_signature_file(const std::string& path, bool may_be_pipe) {
  const File file = path == "-" ? File::open_input(path)
                                : File(open(path.c_str(), O_RDONLY | O_CLOEXEC | (may_be_pipe ? 0 : O_NONBLOCK)), path);
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file) throw system_error("cannot read " + path);
  std::array<uint8_t, largest_signature_file> text;  // a longer file is no signature, whole or cut short
  size_t size = 0;
  for (size_t count = 1; count > 0 && size < text.size(); size += count) {
    const ByteSpan rest = ByteSpan(text).subspan(size);
    count = may_be_pipe ? file.read_some(rest) : file.read_without_waiting(rest);
  }
  return size == text.size() ? Bytes(text.begin(), text.end())
                             : decode_signature_file(builtin_algorithms(), ByteView(text).first(size));
}

SignatureStore::SignatureStore(Job& job, const FileList& list)
    : options_(job.options()),
      guard_(job.guard()),
      list_(list),
      single_(single_file(options_)),
      sync_each_(list.files.size() <= few_files) {
  const auto is_sig = [](const std::string& path) { return path.ends_with(".sig"); };
  const bool may_clash = !single_ && std::ranges::any_of(job.guard().output_paths(), is_sig);
  for (const auto* files : {&list.files, &list.other_shards}) {
    for (const InputFile& file : *files) {
      if (job.signing()) items_.push_back(file.id);
      if (!may_clash || (options_.signature_dir && !stays_below_root(mirrored_name(file)))) continue;
      job.guard().add_input(path_of(file), "the signature of " + file.path);
    }
  }
  job.guard().enforce();
  std::ranges::sort(items_);
  if (job.signing() && options_.signature_dir && !list.files.empty()) {
    std::error_code failed;
    std::filesystem::create_directories(*options_.signature_dir, failed);
    if (failed) throw system_error("cannot create the directory " + *options_.signature_dir, failed.value());
  }
}

// An absolute path outside the root is mirrored without its first slash.
std::string SignatureStore::mirrored_name(const InputFile& file) const {
  const std::string name = list_.root.stored_name(file.path);
  return name.substr(name.starts_with('/') ? 1 : 0) + ".sig";
}

std::string SignatureStore::path_of(const InputFile& file) const {
  if (single_) return *single_;
  if (!options_.signature_dir) return list_.root.locate(file.path) + ".sig";
  const std::string name = mirrored_name(file);
  if (!stays_below_root(name)) {
    throw RequestError("a path with '..' has no mirror below --signature-dir", "give a --root that holds every file");
  }
  return std::filesystem::path(*options_.signature_dir) / name;
}

std::optional<Bytes> SignatureStore::read(const InputFile& file) const {
  return read_signature_file(path_of(file), single_.has_value());
}

void SignatureStore::check_writable(const InputFile& file) const {
  const std::string path = path_of(file);
  if (options_.signature_dir && file.path.starts_with('/')) {
    const std::string name = list_.root.stored_name(file.path);
    const auto twin = name.starts_with('/') ? status_of(list_.root.locate(name.substr(1))) : std::nullopt;
    if (twin && FileId(*twin) != file.id && std::ranges::binary_search(items_, FileId(*twin))) {
      throw RequestError(fmt::format("{} is also the signature of {}", path, name.substr(1)));
    }
  }
  if (path == "-" && !options_.base64 && isatty(STDOUT_FILENO) == 1) {
    throw RequestError("will not write a raw signature to a terminal", "give -o FILE, or --base64");
  }
  const auto older = status_of(path);
  if (!older || (single_ && Output::is_live(path))) return;
  if (const std::string* input = guard_.input(FileId(*older))) {
    throw RequestError(fmt::format("will not replace {}: it is {}", path, *input),
                       "write elsewhere, with --signature-dir");
  }
  if (std::ranges::binary_search(items_, FileId(*older))) {
    throw RequestError(fmt::format("will not replace {}: it is itself an item", path),
                       "leave the .sig files out of the list, as --tree does, or use --signature-dir");
  }
  if (options_.force || (S_ISREG(older->st_mode) && older->st_size == 0)) return;
  const std::optional<Bytes> content = read_signature_file(path, false);
  if (!content || algorithm_of_signature(builtin_algorithms(), *content) != nullptr) return;
  throw RequestError(fmt::format("will not replace {}, which is not a pqsign signature: it is {}", path,
                                 describe_signature(builtin_algorithms(), *content)),
                     "--force replaces it, and --signature-dir writes elsewhere");
}

// No link below DIR is followed, so nothing is written outside it.
File SignatureStore::open_mirror_directory(const std::string& name) const {
  File directory(open(options_.signature_dir->c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), "");
  for (size_t start = 0, slash = 0; directory && (slash = name.find('/', start)) != std::string::npos;
       start = slash + 1) {
    const std::string part = name.substr(start, slash - start);
    const auto enter = [&] {
      return openat(directory.descriptor(), part.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    };
    int next = enter();
    if (next < 0 && errno == ENOENT && (mkdirat(directory.descriptor(), part.c_str(), 0777) == 0 || errno == EEXIST)) {
      next = enter();
    }
    if (next < 0 && errno == ENOTDIR) {
      throw RequestError(
          fmt::format("{}/{} is a link or a file, not a directory", *options_.signature_dir, name.substr(0, slash)));
    }
    if (next < 0) throw system_error(fmt::format("cannot write below {}", *options_.signature_dir));
    directory = File(next, "");
  }
  if (!directory) throw system_error("cannot use the directory " + *options_.signature_dir);
  return directory;
}

void SignatureStore::write(const InputFile& file, ByteView signature) {
  const std::string text = encode_signature_file(signature, options_.base64);
  const std::string path = path_of(file);
  if (single_) return Output::write_whole(path, text);

  const File mirror = options_.signature_dir ? open_mirror_directory(mirrored_name(file)) : File();
  PendingFile pending(mirror ? mirror.descriptor() : AT_FDCWD, mirror ? path.substr(path.rfind('/') + 1) : path, path);
  pending.file().write(text);
  if (sync_each_ && !mirror) pending.file().sync();
  pending.replace();
  if (sync_each_ && !mirror) return sync_directory_of(path);
  note_file_system(pending.file());
}

// The run that wrote it may have been killed before its sync.
void SignatureStore::keep(const InputFile& file) {
  const std::string path = path_of(file);
  const File mirror = options_.signature_dir ? open_mirror_directory(mirrored_name(file)) : File();
  PendingFile::remove_leftover(mirror ? mirror.descriptor() : AT_FDCWD,
                               mirror ? path.substr(path.rfind('/') + 1) : path);
  note_file_system(File::open_input(path));
}

void SignatureStore::note_file_system(const File& file) {
  if (++noted_ % many_files == 0) sync_early(file);
  const dev_t device = file.status().st_dev;
  thread_local std::pair<const SignatureStore*, dev_t> last;  // spares the lock
  if (std::exchange(last, {this, device}) == std::pair<const SignatureStore*, dev_t>(this, device)) return;
  const std::lock_guard lock(mutex_);
  if (!file_systems_.contains(device)) file_systems_.emplace(device, handle_on(file));
}

// Keeps the disk busy during a long job. Any failure is seen again by the last sync, on an older descriptor.
void SignatureStore::sync_early(const File& file) {
  const std::lock_guard lock(mutex_);
  if (early_sync_.valid() && early_sync_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  early_sync_ = std::async(std::launch::async, [handle = handle_on(file)] { syncfs(handle.descriptor()); });
}

void SignatureStore::sync() const {
  for (const auto& [device, file] : file_systems_) {
    if (syncfs(file.descriptor()) != 0) throw system_error("cannot write the signatures to the disk");
  }
}

}  // namespace pqsign
