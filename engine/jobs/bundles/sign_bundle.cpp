#include "engine/jobs/bundles/sign_bundle.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/device/parallel_digest.h"
#include "engine/jobs/bundles/bundle_check.h"
#include "engine/jobs/files/file_reader.h"
#include "engine/jobs/files/file_source.h"
#include "engine/jobs/run/digest_choice.h"
#include "engine/keys/private_key_guard.h"
#include "engine/session/signer.h"
#include "formats/envelopes/bundle_format.h"
#include "formats/lists/names.h"

namespace pqsign {
namespace {

// Fills in the subject that has each file's place in the list.
class SubjectMaker {
 public:
  SubjectMaker(Job& job, const FileList& list, const DigestAlgorithm& digest, std::span<ListedFile> subjects,
               const KnownKey* key)
      : job_(job), list_(list), digest_(digest), subjects_(subjects), key_(key), reader_(job, list.root) {}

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
        job_.ledger().passed(page, files[i].label(), key_, tasks_[i].bytes);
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
  const KnownKey* key_;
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

class SignBundleJob {
 public:
  SignBundleJob(Job& job, const SignBundle& request)
      : job_(job),
        request_(request),
        row_(envelope_for(job.environment().envelopes, request.mode.format, Subject::Bundle)),
        format_(row_.bundles({job.environment(), request.mode})) {}

  void run() {
    PlannedOutput& output = plan();
    std::optional<FileList> list(std::in_place, job_, request_.files,
                                 GatherRules{.signing = true, .confined = true, .examined = !request_.add});
    job_.open_keys(request_.keys, request_.mode, row_);
    if (list->files.empty() && !request_.add) return;

    job_.begin();
    output.open();  // it holds a lock, so that of two runs that add a signature neither loses its own
    job_.ledger().hold_verdicts();
    const std::unique_ptr<Bundle> bundle = request_.add ? checked_bundle(*list) : new_bundle(list);
    const Outcome& so_far = job_.ledger().outcome();
    if (!bundle || so_far.failures() > 0 || so_far.total() == 0) {
      output.discard();
      job_.ledger().release_verdicts(false);
      return job_.ledger().remark("the bundle was not written");
    }
    sign(*bundle);
    write(*bundle, output);
    job_.ledger().release_verdicts(true);
  }

 private:
  const Keyring& keys() const { return job_.session().keys().ring(); }
  const KnownKey* first_key() const { return &keys().keys().front(); }

  PlannedOutput& plan() {
    if (!request_.add) job_.ledger().treat_missing_as_error();
    if (request_.files.manifest) job_.ledger().set_input_name(input_name(*request_.files.manifest));

    const auto reason_to_keep = [this](OlderFile& older) -> std::optional<ReasonToKeep> {
      if (request_.add) return std::nullopt;  // adding reads it as a bundle
      return format_->reason_to_keep(older.take_up_to(row_.largest), request_.predicate_type, keys());
    };
    PlannedOutput& output = job_.plan().add_output(request_.bundle, {"the bundle", reason_to_keep});
    FileList::plan(job_.plan(), request_.files);
    job_.plan().add_keys(request_.keys);
    job_.plan().add_trust(request_.earlier_signers);
    if (request_.predicate) job_.plan().add_content(*request_.predicate, "the predicate");

    if (request_.add && Output::is_live(request_.bundle)) {
      throw RequestError("a signature can be added only to a bundle in a regular file");
    }
    return output;
  }

  void note_expiry(const Statement& statement) {
    expires_ = statement.expires;
    refuse_if_expired();
    if (expires_) job_.environment().listener.info("the bundle expires at " + format_time(*expires_));
  }

  void refuse_if_expired() const {
    if (!expires_ || *expires_ > std::time(nullptr)) return;
    throw RequestError(
        fmt::format("the bundle would have expired already, at {}", format_time(*expires_)),
        "a date stands for its first moment in UTC, and a span counts from SOURCE_DATE_EPOCH if that is set");
  }

  // Null if a file has failed.
  std::unique_ptr<Bundle> new_bundle(std::optional<FileList>& list) {
    const int64_t created = request_.created.value_or(std::time(nullptr));
    Statement statement{std::vector<ListedFile>(list->files.size()), request_.meta, format_time(created)};
    if (request_.expires) statement.expires = request_.expires->from(created);
    note_expiry(statement);
    if (request_.predicate) statement.other_predicate = {*request_.predicate_type, read_predicate(*request_.predicate)};

    const DigestAlgorithm& digest = choose_digest(request_.digest, keys(), job_.environment().listener);
    if (&digest != &parallelhash256()) suggest_parallel_digest(job_, list->files);
    drive_files(job_, list->root, list->files, Hashing::OneAtATime,
                [&] { return SubjectMaker(job_, *list, digest, statement.subjects, first_key()); });
    list.reset();  // its memory is wanted for the text
    if (job_.ledger().outcome().failures() > 0) return nullptr;

    std::ranges::sort(statement.subjects, {}, &ListedFile::path);
    return format_->create(statement);
  }

  std::string read_predicate(const std::string& path) const {
    SecretBytes text = File::open_input(path, &job_.cancellation()).read_text(row_.largest);
    refuse_private_key(text, input_name(path));
    return concerning(input_name(path), [&] { return format_->read_predicate(std::move(text)); });
  }

  // One valid signature is enough to sign beside, whatever a verifier will want in the end.
  void trust_earlier_signers() const {
    Trust trust = request_.earlier_signers;
    trust.requirements.no_forgeries = true;
    const auto policy = std::make_shared<const Policy>(job_.environment(), keys(), trust);
    for (const KnownKey& key : keys().keys()) {
      if (policy->revocation(key.id)) throw KeyError(fmt::format("the signing key {} is revoked", key.id));
    }
    job_.session().use_policy(policy);
  }

  // Null if it is not accepted.
  std::unique_ptr<Bundle> checked_bundle(const FileList& given) {
    trust_earlier_signers();
    const BundleCheck check{row_, request_.mode, request_.predicate_type, request_.bundle};
    std::vector<std::unique_ptr<Bundle>> bundles = read_bundles(job_, check, request_.bundle);
    if (bundles.size() > 1)
      throw InputError(check.source + " holds several attestations, and only one can be co-signed");
    concerning(check.source, [&] { bundles.front()->check_extensible(); });
    JudgedBundle judged = judge_bundle(job_, check, *bundles.front());
    if (!judged.has_trusted_signer()) {
      judged.judgement.objections.front().hint =
          "give {-p} the public key of someone who has signed it, and any {--context} that was used";
    }
    if (!enter_judgement(job_, check, judged) || !judged.judgement.accepted()) return nullptr;

    Statement& statement = judged.statement;
    for (const auto& [name, value] : statement.meta) {
      job_.environment().listener.info(fmt::format("the bundle says {}={}", name, value));
    }
    note_expiry(statement);
    earlier_signers_ = std::move(judged.judgement.signers);
    check_release(job_, {check.source, std::move(statement.subjects), first_key(), std::move(statement.other_subjects)},
                  given, {.follow_links = request_.files.follow_links});
    return std::move(bundles.front());
  }

  // A key's valid signature stays as it is, with whatever lies beside it.
  void sign(Bundle& bundle) const {
    const Job::Timer timer(job_, Stage::Compute);
    Signer signer(job_.session());
    for (const KnownKey& key : keys().keys()) {
      if (std::ranges::count(earlier_signers_, key.id, &KnownKey::id) > 0) continue;
      bundle.add_signature(key.id, signer.sign_alone(key, bundle.open().text.value(), framing_of(request_.mode)));
    }
    job_.session().keys().finish();
    refuse_if_expired();  // all this may have taken hours
  }

  void write(const Bundle& bundle, PlannedOutput& output) const {
    const Job::Timer timer(job_, Stage::Write);
    const TextBuffer text = bundle.encode();
    if (text.size() > row_.largest) {
      throw InputError(fmt::format("the bundle would be larger than the limit of {} MiB", row_.largest >> 20),
                       "split the tree");
    }

    output.write(text.view());
    output.commit();
    job_.ledger().remark(
        fmt::format("signed {}, which has {}", request_.bundle, counted(bundle.signatures(), "signature")));
  }

  Job& job_;
  const SignBundle& request_;
  const Envelope& row_;
  const std::unique_ptr<BundleFormat> format_;
  std::optional<int64_t> expires_;
  KeyList earlier_signers_;
};

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const SignBundle& request) {
  return Job::run("sign", session, settings, [&](Job& job) { SignBundleJob(job, request).run(); });
}

}  // namespace pqsign
