#include <fmt/core.h>

#include <algorithm>

#include "engine/device/parallel_digest.h"
#include "engine/jobs/bundles/dsse_signing.h"
#include "engine/jobs/bundles/release.h"
#include "engine/jobs/files/file_reader.h"
#include "engine/jobs/files/file_source.h"
#include "engine/jobs/run/mode.h"
#include "engine/jobs/sign.h"
#include "formats/envelopes/attestation.h"
#include "formats/lists/names.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// Fills in the subject that has each file's place in the list.
class SubjectMaker {
 public:
  SubjectMaker(Job& job, const FileList& list, const DigestAlgorithm& digest, std::span<ListedFile> subjects,
               std::string_view key_id)
      : job_(job), list_(list), digest_(digest), subjects_(subjects), key_id_(key_id), reader_(job, list.root) {}

  void operator()(std::span<const InputFile> files, const Devices::Device& /*device*/, Page& page) {
    const std::span<ListedFile> subjects = subjects_.subspan(files.data() - list_.files.data());
    tasks_.resize(files.size());
    for (size_t i = 0; i < files.size(); ++i) {
      tasks_[i].reset(files[i]);
      tasks_[i].digests.push_back({&digest_});
      subjects[i].path = list_.root.stored_name(files[i].path);
      if (!tasks_[i].failure) tasks_[i].failure = unfit_name(subjects[i].path);
    }
    reader_.read(tasks_);
    for (size_t i = 0; i < files.size(); ++i) {
      if (tasks_[i].failure) {
        job_.failed(page, files[i].label(), *tasks_[i].failure);
      } else {
        subjects[i].detail().digests = tasks_[i].digests;
        job_.ledger().passed(page, files[i].label(), key_id_, tasks_[i].bytes);
      }
    }
  }

 private:
  static std::optional<Failure> unfit_name(const std::string& name) {
    if (!is_utf8(name))
      return Failure{Status::Error, "its name is not UTF-8", "rename it, or leave it out with {--exclude}"};
    if (stays_below_root(name)) return std::nullopt;
    return Failure{Status::Error, "it lies outside the root", "give a {--root} that holds every file"};
  }

  Job& job_;
  const FileList& list_;
  const DigestAlgorithm& digest_;
  std::span<ListedFile> subjects_;
  std::string_view key_id_;
  FileReader reader_;
  std::vector<FileTask> tasks_;
};

// Any other digest reads a file on one core, so a file that is most of the job leaves the rest of them idle.
void suggest_parallel_digest(Job& job, std::span<const InputFile> files) {
  uint64_t total = 0;
  for (const InputFile& file : files) total += file.stamp.size;
  for (const InputFile& file : files) {
    if (file.stamp.size <= total / 2 || !is_worth_sharing(file.stamp.size, job.devices().threads())) continue;
    job.environment().listener.detail(fmt::format("{} is most of this job; the digest {} would hash it on all cores",
                                                  file.path, parallelhash256().name));
  }
}

std::optional<Objection> objection_to_bundle(OlderFile& older, const Keyring& keys) {
  std::vector<DsseEnvelope::Signature> signatures;
  try {
    older.file.read_rest(older.start, largest_bundle);
    signatures = parse_envelope(std::move(older.start)).signatures;
  } catch (const Error&) {
    return Objection{"is not a bundle"};
  }
  for (const DsseEnvelope::Signature& signature : signatures) {
    if (keys.find(signature.key_id) != nullptr) continue;
    return Objection{fmt::format("holds a signature by another key, '{}'", excerpt(signature.key_id)),
                     "{--add} signs beside it, and {--force} replaces the bundle"};
  }
  return std::nullopt;
}

class SignBundleJob {
 public:
  SignBundleJob(Job& job, const SignBundle& request) : job_(job), request_(request) {}

  void run() {
    PlannedOutput& output = plan();
    std::optional<FileList> list(std::in_place, job_, request_.files,
                                 GatherRules{.signing = true, .confined = true, .examined = !request_.add});
    keys_.emplace(job_.environment(), job_.devices(), request_.keys);
    job_.set_keys(keys_->ring());
    check_mode(request_.mode, keys_->ring().algorithms(), ClassicalKeys::Accepted);
    check_signers(request_.mode, *keys_);
    if (list->files.empty() && !request_.add) return;

    job_.begin();
    output.open();  // it holds a lock, so that of two runs that add a signature neither loses its own
    DsseEnvelope envelope = request_.add ? checked_envelope(*list) : new_envelope(list);
    const Outcome& so_far = job_.ledger().outcome();
    if (so_far.failures() > 0 || so_far.total() == 0) {
      output.discard();
      return job_.ledger().remark("the bundle was not written");
    }
    sign_and_write(envelope, output);
  }

 private:
  PlannedOutput& plan() {
    if (!request_.add) job_.ledger().treat_missing_as_error();
    if (request_.files.manifest) job_.ledger().set_input_name(input_name(*request_.files.manifest));
    const auto objection = [this](OlderFile& older) {
      return request_.add ? std::nullopt : objection_to_bundle(older, keys_->ring());  // adding reads it as a bundle
    };
    PlannedOutput& output = job_.plan().add_output(request_.bundle, {"the bundle", objection});
    FileList::plan(job_.plan(), request_.files);
    job_.plan().add_keys(request_.keys);
    if (request_.predicate) job_.plan().add_input(*request_.predicate, "the predicate");
    if (request_.predicate_type) check_other_predicate_type(*request_.predicate_type);
    if (!request_.add && request_.predicate_type.has_value() != request_.predicate.has_value()) {
      throw RequestError("a predicate and its type are given together",
                         "give {--predicate-type} URI and {--predicate} FILE");
    }
    if (request_.add && Output::is_live(request_.bundle)) {
      throw RequestError("a signature can be added only to a bundle in a regular file");
    }
    return output;
  }

  std::string_view first_key_id() const { return keys_->ring().keys().front().id; }

  void tell_expiry(const Statement& statement) const {
    if (!statement.expires) return;
    Listener& listener = job_.environment().listener;
    const std::string moment = format_time(*statement.expires);
    if (*statement.expires > std::time(nullptr)) return listener.info("the bundle expires at " + moment);
    listener.warning(fmt::format("the bundle expired at {}, so it will not verify", moment), {});
  }

  DsseEnvelope new_envelope(std::optional<FileList>& list) {
    const int64_t created = request_.created.value_or(std::time(nullptr));
    Statement statement{std::vector<ListedFile>(list->files.size()), request_.meta, format_time(created)};
    if (request_.expires) statement.expires = request_.expires->from(created);
    tell_expiry(statement);
    if (request_.predicate) statement.other_predicate = {*request_.predicate_type, read_predicate(*request_.predicate)};
    const DigestAlgorithm& digest = choose_digest(request_.digest, keys_->ring(), job_.environment().listener);
    if (&digest != &parallelhash256()) suggest_parallel_digest(job_, list->files);
    drive_files(job_, list->root, list->files, Hashing::OneAtATime,
                [&] { return SubjectMaker(job_, *list, digest, statement.subjects, first_key_id()); });
    list.reset();  // its memory is wanted for the text
    if (job_.ledger().outcome().failures() > 0) return {};
    std::ranges::sort(statement.subjects, {}, &ListedFile::path);
    return {std::string(in_toto_payload_type), write_statement(statement)};
  }

  std::string read_predicate(const std::string& path) const {
    SecretBytes text = File::open_input(path, &job_.cancellation()).read_all(largest_bundle);
    return concerning(input_name(path), [&] { return parse_predicate(std::move(text)); });
  }

  DsseEnvelope checked_envelope(const FileList& given) {
    const std::string& path = request_.bundle;
    SecretBytes text = File::open_input(path, &job_.cancellation()).read_all(largest_bundle);
    DsseEnvelope envelope = concerning(path, [&] { return parse_envelope(std::move(text)); });
    Statement statement = concerning(path, [&] { return parse_statement(envelope, request_.predicate_type); });
    for (const auto& [name, value] : statement.meta) {
      job_.environment().listener.info(fmt::format("the bundle says {}={}", name, value));
    }
    tell_expiry(statement);
    check_release(job_, {path, std::move(statement.subjects), first_key_id()}, given,
                  {.follow_links = request_.files.follow_links});
    return envelope;
  }

  void sign_and_write(DsseEnvelope& envelope, PlannedOutput& output) {
    Job::Timer timer(job_, Stage::Compute);
    sign_envelope(envelope, *keys_, framing_of(request_.mode));
    keys_->finish();
    timer.next(Stage::Write);
    const TextBuffer text = write_envelope(envelope);
    if (text.size() > largest_bundle) {
      throw InputError(fmt::format("the bundle would be larger than the limit of {} MiB", largest_bundle >> 20),
                       "split the tree");
    }
    output.write(text.view());
    output.commit();
    job_.ledger().remark(
        fmt::format("signed {}, which has {}", request_.bundle, counted(envelope.signatures.size(), "signature")));
  }

  Job& job_;
  const SignBundle& request_;
  std::optional<SigningKeys> keys_;
};

}  // namespace

Outcome run(const Environment& environment, const JobSettings& settings, const SignBundle& request) {
  return Job::run("sign", environment, settings, [&](Job& job) { SignBundleJob(job, request).run(); });
}

}  // namespace pqsign
