#include "engine/jobs/files/sign_files.h"

#include <unistd.h>

#include <algorithm>

#include "engine/jobs/files/file_signer.h"
#include "engine/jobs/files/file_source.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

class SignFilesJob {
 public:
  SignFilesJob(Job& job, const SignFiles& request)
      : job_(job),
        session_(job.session()),
        request_(request),
        format_(job.environment(), request.mode, request.base64, request.resume, resigns()),
        stamper_(request.stamps, job.cancellation()) {}

  void run() {
    plan();
    FileList list(job_, request_.files,
                  {.signature_files = signature_file_names(request_.place, format_),
                   .within = format_.row().signs_within() ? &format_.row() : nullptr,
                   .signing = true,
                   .signs_each = true,
                   .may_be_pipe = request_.place.kind == Kind::File && !format_.row().signs_within()});

    const Keyring& keys = job_.open_keys(request_.keys, request_.mode, format_.row());
    format_->prepare_signing(keys, read_key_source);
    if (resigns()) {
      format_->prepare_verifying(
          job_.open_policy_with_own_keys(*request_.earlier_signers, request_.mode, format_.row()));
    }
    if (keys.keys().size() > format_.row().most_signers) require_key_ids(list);
    if (!list.files.empty() || !list.other_shards.empty()) sign(list, keys);
  }

 private:
  using Kind = SignaturePlace::Kind;

  bool resigns() const { return request_.earlier_signers.has_value(); }

  void plan() {
    const SignaturePlace& place = request_.place;
    resigns() ? job_.plan().add_trust(*request_.earlier_signers) : job_.ledger().treat_missing_as_error();
    if (request_.files.manifest) job_.ledger().set_input_name(input_name(*request_.files.manifest));

    if (place.kind == Kind::List) output_ = &job_.plan().add_output(place.path, signature_list_kind());
    if (place.kind == Kind::File) output_ = &job_.plan().add_output(place.path, single_signature_kind());
    FileList::plan(job_.plan(), request_.files);
    job_.plan().add_keys(request_.keys);
    job_.plan().add_format_options(request_.mode, format_.row());
    if (place.kind == Kind::File) check_single_output(place.path);
  }

  void check_single_output(const std::string& path) const {
    if (path == "-" && !format_->is_text() && isatty(STDOUT_FILENO) == 1) {
      throw RequestError("will not write a raw signature to a terminal", "give {-o} FILE, or {--base64}");
    }
    if (resigns() && Output::is_live(path)) {
      throw RequestError("a signature is replaced in place, so it must be a regular file");
    }
    if (request_.resume && Output::is_live(path)) {
      throw RequestError("only signatures that have regular files of their own can be resumed",
                         "{--resume} needs a file for {-o}");
    }
  }

  OutputKind single_signature_kind() const {
    return {"the signatures", [this](OlderFile& older) {
              const std::string item = Root(request_.files.root.value_or(".")).locate(request_.files.names.front());
              const bool own = destination_of(item + std::string(format_.extension())) == real_path(older.file.name());
              return format_.reason_to_keep(older, own ? FileFormat::Name::ItemsOwn : FileFormat::Name::Chosen,
                                            session_.keys().ring());
            }};
  }

  static void require_key_ids(const FileList& list) {
    const auto has_key_id = [](const InputFile& file) { return file.key_id().has_value(); };
    if (std::ranges::any_of(list.files, has_key_id) || std::ranges::any_of(list.other_shards, has_key_id)) return;
    throw several_keys_without_ids();
  }

  void sign(FileList& list, const Keyring& keys) {
    if (request_.resume) session_.use_policy(std::make_shared<const Policy>(job_.environment(), keys));
    if (request_.place.kind == Kind::List && resigns()) {
      resign_list(list);
    } else if (request_.place.kind == Kind::List) {
      job_.write_records_to(*output_);
      sign_each(list, list.files, nullptr, nullptr, {});
    } else {
      sign_to_files(list, keys);
    }
    session_.keys().finish();
  }

  // An entry of a file that is no item stays. Only a whole tree shows that such a file is missing.
  void resign_list(const FileList& list) {
    older_list_ = open_list_to_rewrite(job_, list.root, *output_);
    sign_each(list, list.files, nullptr, nullptr, {});
    older_list_->copy_unmatched(*output_);
    if (request_.files.tree && !request_.files.shard) older_list_->report_unmatched();
    older_list_->confirm_unchanged();
  }

  void sign_to_files(FileList& list, const Keyring& keys) {
    SignatureWriter writer(job_, list, request_.place, format_, keys, output_);
    if (request_.place.kind == Kind::Within) {
      sign_in_place(list, writer);
    } else {
      sign_and_write(list, list.files, writer);
    }

    const Job::Timer timer(job_, Stage::Write);
    writer.sync();
    if (writer.kept() > 0) job_.ledger().remark("kept " + counted(writer.kept(), "older signature"));
  }

  // Replacing a file changes what its other names show. So those are signed in later rounds, and examined again first.
  void sign_in_place(FileList& list, SignatureWriter& writer) {
    std::vector<std::vector<InputFile>> rounds;
    std::map<FileId, size_t> names;
    for (InputFile& file : std::exchange(list.files, {})) {
      const size_t round = file.failure() ? 0 : names[file.stamp.id]++;
      if (round == rounds.size()) rounds.emplace_back();
      rounds[round].push_back(std::move(file));
    }
    for (std::vector<InputFile>& round : rounds) {
      if (&round != rounds.data()) examine_alone(list.root, round, {});
      sign_and_write(list, round, writer);
    }
  }

  void sign_and_write(const FileList& list, std::span<const InputFile> files, SignatureWriter& writer) {
    SignatureQueue queue(job_, writer, files);
    try {
      sign_each(list, files, &writer, &queue,
                {.parts_are_items = false,
                 .after_page = [&] { queue.advance(); },
                 .after_last_page = [&] { queue.finish_group(); }});
    } catch (...) {
      queue.finish_group();  // what was finished is kept
      throw;
    }
  }

  void sign_each(const FileList& list, std::span<const InputFile> files, SignatureWriter* writer, SignatureQueue* queue,
                 const DriveOptions& options) {
    const FileSigner::Shared shared{job_,
                                    list.root,
                                    format_,
                                    writer,
                                    queue,
                                    request_.resume,
                                    resigns(),
                                    older_list_.get(),
                                    request_.stamps.endpoint ? stamper_.source() : nullptr};
    drive_files(
        job_, list.root, files, LaneUse::for_signatures(job_), [&] { return FileSigner(shared); }, options);
  }

  Job& job_;
  Session& session_;
  const SignFiles& request_;
  const ChosenFormat format_;
  Stamper stamper_;
  PlannedOutput* output_ = nullptr;
  std::unique_ptr<SignatureList> older_list_;
};

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const SignFiles& request) {
  return Job::run("sign", session, settings, [&](Job& job) { SignFilesJob(job, request).run(); });
}

}  // namespace pqsign
