#include "engine/jobs/bundles/sign_bundle.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/base/parallel_sort.h"
#include "engine/core/memory/large_vector.h"
#include "engine/device/parallel_digest.h"
#include "engine/jobs/bundles/bundle_check.h"
#include "engine/jobs/bundles/draft_hasher.h"
#include "engine/jobs/bundles/listed_sums.h"
#include "engine/jobs/files/file_reader.h"
#include "engine/jobs/files/file_source.h"
#include "engine/jobs/run/digest_choice.h"
#include "engine/keys/private_key_guard.h"
#include "engine/session/signer.h"
#include "formats/envelopes/bundle_format.h"
#include "formats/lists/names.h"

namespace pqsign {
namespace {

// The statement's subjects, in the order of their names and with blank digests, and each file's place among them.
struct Subjects {
  std::vector<SignedFile> sorted;
  std::vector<size_t> places;
};

void refuse_unfit_name(InputFile& file, const std::string& name) {
  if (file.failure()) return;
  if (!is_utf8(name)) {
    file.detail().problem = "its name is not UTF-8";
    file.detail().hint = "rename it, or leave it out with {--exclude}";
  } else if (!stays_below_root(name)) {
    file.detail().problem = "it lies outside the root";
    file.detail().hint = "give a {--root} that holds every file";
  }
}

Subjects subjects_of(FileList& list, const DigestAlgorithm& digest, unsigned threads) {
  constexpr size_t names_in_a_run = 4096;
  std::vector<std::pair<std::string, size_t>> names;
  reserve_large(names, list.files.size());
  names.resize(list.files.size());
  const auto name_run = [&](std::span<InputFile> run) {
    for (InputFile& file : run) {
      const size_t index = &file - list.files.data();
      names[index] = {list.root.stored_name(file.path), index};
      refuse_unfit_name(file, names[index].first);
    }
  };
  for_each_run(std::span(list.files), names_in_a_run, threads, [&] { return name_run; });
  parallel_sort(std::span(names), threads);

  Subjects subjects{.places = std::vector<size_t>(names.size())};
  reserve_large(subjects.sorted, names.size());
  for (auto& [name, index] : names) {
    subjects.places[index] = subjects.sorted.size();
    subjects.sorted.push_back({std::move(name), {&digest}});
  }
  return subjects;
}

// Gives a draft the digests of its files.
class SubjectDigester {
 public:
  // What the threads of one job share.
  struct Shared {
    Job& job;
    const FileList& list;
    std::span<const size_t> places;
    const DigestAlgorithm& digest;
    DraftHasher& draft;
    const KnownKey* key;
  };

  explicit SubjectDigester(const Shared& shared) : shared_(shared), reader_(shared.job, shared.list.root) {}

  void operator()(std::span<const InputFile> files, const Devices::Device& /*device*/, Page& page) {
    tasks_.resize(files.size());
    for (size_t i = 0; i < files.size(); ++i) {
      tasks_[i].reset(files[i]);
      tasks_[i].ask_for(shared_.digest);
    }
    reader_.read(tasks_);

    for (const FileTask& task : tasks_) {
      if (task.failure) {
        shared_.job.failed(page, task.file->label(), *task.failure);
      } else {
        shared_.draft.set_digest(shared_.places[task.file - shared_.list.files.data()], task.digests.front());
        shared_.job.ledger().passed(page, task.file->label(), shared_.key, task.bytes);
      }
    }
    shared_.draft.announce();
  }

 private:
  const Shared& shared_;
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
    if (list->files.empty() && request_.sums.empty() && !request_.add) return;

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
    if (request_.stamps.endpoint) bundle->add_stamps(Stamper(request_.stamps, job_.cancellation()).source());
    write(*bundle, output);
    job_.ledger().release_verdicts(true);
  }

 private:
  const Keyring& keys() const { return job_.session().keys().ring(); }
  const KnownKey* first_key() const { return &keys().keys().front(); }

  Vouchers vouchers(const KeyList& others = {}) const {
    Vouchers all{&request_.mode};
    for (const KnownKey& key : keys().keys()) all.keys.push_back(&key);
    all.keys.insert(all.keys.end(), others.begin(), others.end());
    return all;
  }

  PlannedOutput& plan() {
    if (!request_.add) job_.ledger().treat_missing_as_error();
    job_.plan().await_listed_items(request_.add && request_.sums.empty());
    if (request_.files.manifest) job_.ledger().set_input_name(input_name(*request_.files.manifest));

    const auto reason_to_keep = [this](OlderFile& older) -> std::optional<ReasonToKeep> {
      if (request_.add) return std::nullopt;  // adding reads it as a bundle
      return format_->reason_to_keep(older.take_up_to(row_.largest), request_.predicate_type, keys());
    };
    PlannedOutput& output = job_.plan().add_output(
        request_.bundle, {.what = "the bundle", .reason_to_keep = reason_to_keep, .is_judged_once = true});
    FileList::plan(job_.plan(), request_.files);
    for (const std::string& list : request_.sums) job_.plan().add_content(list, "a checksum list");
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
    if (expires_) refuse_expired_bundle(*expires_);
  }

  // Null if a file has failed.
  std::unique_ptr<Bundle> new_bundle(std::optional<FileList>& list) {
    const int64_t created = request_.created.value_or(std::time(nullptr));
    Statement statement{.meta = request_.meta, .created = format_time(created)};
    if (request_.expires) statement.expires = request_.expires->from(created);
    note_expiry(statement);
    if (request_.predicate) statement.other_predicate = {*request_.predicate_type, read_predicate(*request_.predicate)};

    const DigestAlgorithm& digest = choose_digest(request_.digest, keys(), job_.environment().listener);
    if (!request_.sums.empty()) {
      statement.subjects = read_sums(job_, request_.sums);
      refuse_own_name(statement.subjects, list->root, request_.bundle);
      take_as_subjects(job_, statement.subjects, digest,
                       request_.digest != nullptr ? DigestWas::Asked : DigestWas::Chosen, first_key());
      return format_->create(statement);
    }
    if (&digest != &parallelhash256()) suggest_parallel_digest(job_, list->files);

    const Vouchers signers = vouchers();
    for (InputFile& file : list->files) signers.hold_to_entry(file, file);
    Subjects subjects = subjects_of(*list, digest, job_.devices().threads());
    statement.subjects = std::move(subjects.sorted);
    std::unique_ptr<DraftBundle> draft = format_->create(statement);
    const Signer signer(job_.session());
    for (const KnownKey& key : keys().keys()) {
      hashes_.push_back(signer.begin_hash(key, draft->open().text.value(), framing_of(request_.mode)));
    }

    DraftHasher hasher(job_, *draft, list->files.size(), hashes_);
    statement = {};
    const SubjectDigester::Shared shared{job_, *list, subjects.places, digest, hasher, first_key()};
    drive_files(job_, list->root, list->files, LaneUse::for_digest(job_, digest),
                [&] { return SubjectDigester(shared); });
    list.reset();  // its memory is wanted for the text
    if (job_.ledger().outcome().failures() > 0) return nullptr;

    const Job::Timer timer(job_, Stage::Hash);
    hasher.finish();
    return draft;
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
    job_.open_policy_with_own_keys(trust, request_.mode, row_);
  }

  // Null if it is not accepted.
  std::unique_ptr<Bundle> checked_bundle(const FileList& given) {
    trust_earlier_signers();
    const BundleCheck check{row_, request_.mode, request_.predicate_type, request_.bundle};
    std::unique_ptr<Bundle> bundle = read_bundle_to_extend(job_, check, request_.bundle);
    JudgedBundle judged = judge_bundle(job_, check, *bundle);
    if (!judged.has_trusted_signer() && !request_.earlier_signers.file) {
      judged.judgement.objections.front().hint =
          "give {-p} the public key of someone who has signed it, and any {--context} that was used";
    }
    judged.files_follow = judged.judgement.accepted();
    if (!enter_judgement(job_, check, judged)) return nullptr;

    Statement& statement = judged.statement;
    for (const auto& [name, value] : statement.meta) {
      job_.environment().listener.info(fmt::format("the bundle says {}={}", name, value));
    }
    note_expiry(statement);
    earlier_signers_ = std::move(judged.judgement.signers);
    std::ranges::copy(judged.judgement.discounted, std::back_inserter(earlier_signers_));
    if (!request_.sums.empty()) {
      compare_with_sums(job_, statement.subjects, read_sums(job_, request_.sums), first_key());
      job_.ledger().pass_over(statement.other_subjects.size(), "subject", "with no file's name or digest");
      return bundle;
    }
    check_release(job_,
                  {check.source,
                   vouchers(earlier_signers_),
                   {},
                   std::move(statement.subjects),
                   std::move(statement.other_subjects)},
                  given, {.follow_links = request_.files.follow_links});
    return bundle;
  }

  // A key's valid signature stays as it is, with whatever lies beside it.
  void sign(Bundle& bundle) const {
    const Job::Timer timer(job_, Stage::Compute);
    Signer signer(job_.session());
    for (size_t i = 0; i < keys().keys().size(); ++i) {
      const KnownKey& key = keys().keys()[i];
      if (std::ranges::count(earlier_signers_, key.id, &KnownKey::id) > 0) continue;
      const MessageHash* hash = hashes_.empty() ? nullptr : &hashes_[i];
      bundle.add_signature(key.id, signer.sign_alone(key, bundle.open().text.value(), framing_of(request_.mode), hash));
    }
    job_.session().keys().finish();
    refuse_if_expired();  // all this may have taken hours
  }

  void write(const Bundle& bundle, PlannedOutput& output) const {
    const Job::Timer timer(job_, Stage::Write);
    write_bundle(row_, bundle, output);
    job_.ledger().remark(
        fmt::format("signed {}, which has {}", request_.bundle, counted(bundle.signatures(), "signature")));
  }

  Job& job_;
  const SignBundle& request_;
  const Envelope& row_;
  const std::unique_ptr<BundleFormat> format_;
  std::optional<int64_t> expires_;
  KeyList earlier_signers_;
  std::vector<MessageHash> hashes_;  // of a new bundle's text, for each key
};

}  // namespace

void refuse_expired_bundle(int64_t expires) {
  if (expires > std::time(nullptr)) return;
  throw RequestError(
      fmt::format("the bundle would have expired already, at {}", format_time(expires)),
      "a date stands for its first moment in UTC, and a span counts from SOURCE_DATE_EPOCH if that is set");
}

Outcome run(Session& session, const JobSettings& settings, const SignBundle& request) {
  return Job::run("sign", session, settings, [&](Job& job) { SignBundleJob(job, request).run(); });
}

}  // namespace pqsign
