#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "cli/drivers.h"
#include "cli/file_hasher.h"
#include "cli/jobs.h"
#include "cli/log.h"
#include "cli/release.h"
#include "engine/core/message.h"
#include "formats/envelopes/bundle.h"
#include "formats/lists/names.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// Fills in the subject that has each file's place in the list.
class SubjectMaker {
 public:
  SubjectMaker(Job& job, const FileList& list, const Mode& mode, const DigestAlgorithm& digest,
               std::span<ListedFile> subjects, std::string_view key_id)
      : job_(job), list_(list), digest_(digest), subjects_(subjects), key_id_(key_id), hasher_(job, list.root, mode) {}

  void operator()(std::span<const InputFile> files, const Devices::Device& /*device*/, Results& results) {
    const std::span<ListedFile> subjects = subjects_.subspan(files.data() - list_.files.data());
    tasks_.resize(files.size());
    for (size_t i = 0; i < files.size(); ++i) {
      tasks_[i].reset(files[i]);
      tasks_[i].digest_wanted = &digest_;
      subjects[i].path = list_.root.stored_name(files[i].path);
      if (!tasks_[i].failure) tasks_[i].failure = unfit_name(subjects[i].path);
    }
    hasher_.hash(tasks_);
    for (size_t i = 0; i < files.size(); ++i) {
      if (tasks_[i].failure) {
        job_.failed(results, files[i].label(), *tasks_[i].failure);
        continue;
      }
      subjects[i].detail().digests = {tasks_[i].digest};
      results.bytes += tasks_[i].bytes;
      job_.passed(results, files[i].label(), key_id_);
    }
  }

 private:
  static std::optional<Failure> unfit_name(const std::string& name) {
    if (!is_utf8(name))
      return Failure{Status::Error, "its name is not UTF-8", "rename it, or leave it out with --exclude"};
    if (stays_below_root(name)) return std::nullopt;
    return Failure{Status::Error, "it is not named from within the root", "give a --root that holds every file"};
  }

  Job& job_;
  const FileList& list_;
  const DigestAlgorithm& digest_;
  std::span<ListedFile> subjects_;
  std::string_view key_id_;
  FileHasher hasher_;
  std::vector<FileTask> tasks_;
};

const DigestAlgorithm& choose_digest(const JobOptions& options, const Keyring& keys) {
  int strength = 0;
  for (const KnownKey& key : keys.keys()) strength = std::max(strength, key.algorithm().strength);
  const DigestAlgorithm& sha256 = *find_digest("sha256");
  if (!options.digest) return strength <= sha256.strength() ? sha256 : *find_digest("sha512");
  const DigestAlgorithm& chosen = *find_digest(*options.digest);
  if (chosen.strength() < strength)
    log::warning(fmt::format("--digest {} is weaker than the signing key", chosen.name));
  return chosen;
}

std::string creation_time() {
  const char* given = std::getenv("SOURCE_DATE_EPOCH");
  if (given == nullptr || *given == '\0') return format_time(std::time(nullptr));
  constexpr int64_t year_10000 = 253402300800;
  int64_t seconds = -1;
  const char* end = given + std::strlen(given);
  if (std::from_chars(given, end, seconds).ptr != end || seconds < 0 || seconds >= year_10000) {
    throw RequestError(fmt::format("SOURCE_DATE_EPOCH is '{}', not a count of seconds since 1970", given));
  }
  return format_time(seconds);
}

DsseEnvelope read_envelope(const std::string& path) {
  SecretBytes text = File::open_input(path).read_all(largest_bundle);
  return concerning(path, [&] { return parse_envelope(std::move(text)); });
}

void check_replaceable(const std::string& path, const Keyring& keys) {
  const auto older = status_of(path);
  if (!older || older->st_size == 0 || Output::is_live(path)) return;
  std::vector<DsseEnvelope::Signature> signatures;
  try {
    signatures = read_envelope(path).signatures;
  } catch (const Error&) {
    throw RequestError(fmt::format("will not replace {}, which is not a bundle", path), "--force replaces it");
  }
  for (const DsseEnvelope::Signature& signature : signatures) {
    if (keys.find(signature.key_id) != nullptr) continue;
    throw RequestError(
        fmt::format("will not replace {}: it holds a signature by another key, '{}'", path, signature.key_id),
        "--add signs beside it, and --force replaces the bundle");
  }
}

DsseEnvelope new_envelope(Job& job, FileList& list, const Keyring& keys, const Mode& mode) {
  const JobOptions& options = job.options();
  Statement statement{std::vector<ListedFile>(list.files.size()), {}, creation_time()};
  for (const auto& [name, value] : parse_pairs(options.meta, "--meta")) {
    if (!statement.meta.emplace(name, value).second) throw RequestError(fmt::format("--meta gives '{}' twice", name));
  }
  if (!options.force) check_replaceable(*options.bundle, keys);
  if (!options.tree) list.examine(job, true);  // verification will not follow a link out of the root

  const DigestAlgorithm& digest = choose_digest(options, keys);
  drive_files(job, list.files, false,
              [&] { return SubjectMaker(job, list, mode, digest, statement.subjects, keys.keys().front().id); });
  list.files = std::vector<InputFile>();
  if (job.failures() > 0) return {};
  std::ranges::sort(statement.subjects, {}, &ListedFile::path);
  return {std::string(in_toto_payload_type), write_statement(statement)};
}

DsseEnvelope checked_envelope(Job& job, const FileList& list, const Keyring& keys, const Mode& mode) {
  const std::string& path = *job.options().bundle;
  DsseEnvelope envelope = read_envelope(path);
  Statement statement = concerning(path, [&] { return parse_statement(envelope); });
  for (const auto& [name, value] : statement.meta) log::info(fmt::format("the bundle says {}={}", name, value));
  check_release(job, mode, path, std::move(statement.subjects), list, false, keys.keys().front().id);
  return envelope;
}

Bytes sign_on_a_device(Job& job, const KnownKey& key, const Mode& mode, ByteView header, ByteView payload) {
  MessageHash hash(key.key, mode.framing(std::nullopt));
  mode.hash(job.devices().absorber(), std::array{&hash}, header, payload);
  Batcher batcher(job.devices().absorber());
  const auto ticket = batcher.add(key.key, Message::hashed(hash));
  try {
    job.sign(batcher, job.devices().choose(), mode.sign_options());
  } catch (const SaltsSpent&) {
    return sign_on_a_device(job, key, mode, header, payload);  // the device that failed is not chosen again
  }
  return {batcher.signature(ticket).begin(), batcher.signature(ticket).end()};
}

Bytes sign_envelope(Job& job, const DsseEnvelope& envelope, const KnownKey& key, const Mode& mode) {
  const std::string header = envelope.signed_header();
  return sign_on_a_device(job, key, mode, as_bytes(header), envelope.payload);
}

}  // namespace

void sign_bundle(Job& job, FileList& list, const Keyring& keys, const Mode& mode) {
  const JobOptions& options = job.options();
  if (list.files.empty() && !options.add) return;
  job.begin();
  Output output(*options.bundle);  // it holds a lock, so that of two runs with --add neither loses its signature
  DsseEnvelope envelope = options.add ? checked_envelope(job, list, keys, mode) : new_envelope(job, list, keys, mode);
  if (job.failures() > 0 || job.count(Status::Ok) == 0) return job.add_to_summary("; the bundle was not written");

  Job::Timer timer(job, Stage::Compute);
  std::erase_if(envelope.signatures,
                [&](const DsseEnvelope::Signature& older) { return keys.find(older.key_id) != nullptr; });
  if (envelope.signatures.size() + keys.keys().size() > most_bundle_signatures) {
    throw RequestError(fmt::format("a bundle holds at most {} signatures", most_bundle_signatures));
  }
  for (const KnownKey& key : keys.keys())
    envelope.signatures.push_back({key.id, sign_envelope(job, envelope, key, mode)});

  timer.next(Stage::Write);
  const TextBuffer text = write_envelope(envelope);
  if (text.size() > largest_bundle)
    throw RequestError("the bundle would be larger than the limit of 1024 MiB", "split the tree");
  output.write(text.view());
  output.commit();
  job.add_to_summary(
      fmt::format("; signed {}, which has {}", *options.bundle, counted(envelope.signatures.size(), "signature")));
}

}  // namespace pqsign
