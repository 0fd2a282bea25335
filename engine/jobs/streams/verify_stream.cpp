#include "engine/jobs/streams/verify_stream.h"

#include "engine/jobs/files/signature_list.h"
#include "engine/jobs/run/items.h"
#include "engine/jobs/streams/stream.h"
#include "engine/session/verifier.h"

namespace pqsign {
namespace {

class StreamVerifier {
 public:
  // What the threads of one job share.
  struct Shared {
    Job& job;
    const Envelope& row;
    const LineFormat& format;
    SignatureList* list;  // null if each line holds its own signature

    std::mutex mutex;
    std::set<const Algorithm*> own_algorithms;  // of the keys that lines have brought
  };

  explicit StreamVerifier(Shared& shared)
      : shared_(shared),
        job_(shared.job),
        opener_(shared.format.opener()),
        verifier_(job_.session(), shared.row,
                  job_.ledger().tells_passes() ? Verifier::OwnKeyIds::Always : Verifier::OwnKeyIds::WhereNeeded) {
    if (shared.list != nullptr) finder_.emplace(*shared.list);
  }

  // A chunk that was cut by its size may hold several batches of lines, and a line may need many tries.
  void operator()(const Lines& lines, const Devices::Device& device, Page& page) {
    if (finder_) {
      for (const uint64_t line : lines.left_to_others()) finder_->set_aside({.line = line});
    }
    for (std::span<const Lines::Line> left(lines.begin(), lines.end()); !left.empty();) {
      verifier_.begin(device, left.size(), 2 * job_.batch_size(device));
      verify_batch(lines, left, page);
      left = left.subspan(items_.size());
    }

    const std::lock_guard lock(shared_.mutex);
    shared_.own_algorithms.insert(verifier_.own_algorithms().begin(), verifier_.own_algorithms().end());
  }

 private:
  struct Item {
    Label label;
    uint64_t bytes = 0;
  };

  // Takes as many of the `left` lines as fill it.
  void verify_batch(const Lines& lines, std::span<const Lines::Line> left, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    items_.clear();
    for (size_t i = 0; i < left.size() && !verifier_.is_full(); ++i) {
      if (i + 1 < left.size()) lines.prefetch(left[i + 1]);
      add(lines, left[i]);
    }

    timer.next(Stage::Compute);
    verifier_.verify([&](size_t item) -> const Opened& {
      open(lines, left[item]);
      return opened_;
    });

    timer.next(Stage::Write);
    verifier_.for_each_judgement([&](size_t item, const Judgement& judgement) {
      job_.ledger().judged(page, items_[item].label, judgement, items_[item].bytes);
    });
  }

  void add(const Lines& lines, const Lines::Line& line) {
    if (std::optional<Failure> failure = open(lines, line)) {
      verifier_.add_failed(std::move(*failure));
    } else {
      verifier_.add(opened_);
    }
    items_.push_back({{.line = line.number, .id = line.too_long ? "" : opener_->id()}, opener_->bytes()});
  }

  std::optional<Failure> open(const Lines& lines, const Lines::Line& line) {
    std::optional<Failure> failure;
    try {
      opened_.clear();
      failure = opener_->open(lines[line], opened_);
    } catch (const Error& error) {
      failure = Failure::of(error);
    }
    if (!finder_) return failure;

    if (!failure) return take_listed_signature(line.number);
    finder_->set_aside({.line = line.number});  // so that the line does not fail a second time, as missing
    return failure;
  }

  std::optional<Failure> take_listed_signature(uint64_t line) {
    try {
      const Record* entry = finder_->find({.line = line});
      if (entry == nullptr || !entry->signature) return Failure{Status::Missing, "the signature is missing"};

      Claim& claim = opened_.claims.front();
      claim.signature = *entry->signature;
      claim.key_id = entry->key_id;
      claim.alg = entry->alg;
      return std::nullopt;
    } catch (const Error& error) {
      return Failure::of(error);
    }
  }

  Shared& shared_;
  Job& job_;
  const std::unique_ptr<LineOpener> opener_;
  std::optional<SignatureList::Finder> finder_;
  Verifier verifier_;
  Opened opened_;
  std::vector<Item> items_;
};

void verify_lines(Job& job, const VerifyStream& request, const Envelope& row, const LineFormat& format,
                  LineReader& reader) {
  const Root root(request.stream.root.value_or("."));
  std::optional<SignatureList> list;
  if (request.signatures && !list.emplace(job, root, *request.signatures).exists()) return;
  job.ledger().remark(format.unchecked());
  if (request.trust.own_keys) job.ledger().remark("the records brought their own keys, so no signer was authenticated");

  StreamVerifier::Shared shared{job, row, format, list ? &*list : nullptr};
  drive_items(job, reader, [&] { return StreamVerifier(shared); });
  if (request.trust.own_keys)
    job.set_algorithms(std::vector(shared.own_algorithms.begin(), shared.own_algorithms.end()));

  if (!list) return;
  list->report_unmatched();
  list->confirm_unchanged();
}

void verify_stream(Job& job, const VerifyStream& request) {
  if (request.signatures) job.plan().add_signature_input(*request.signatures, "the signature list");
  job.plan().add_trust(request.trust);
  const std::string path = plan_stream(job, request.stream);

  const Envelope& row = envelope_for(job.environment().envelopes, request.mode.format, request.stream.subject);
  const std::unique_ptr<LineFormat> format = line_format(row, request.stream,
                                                         {.catalogue = job.environment(),
                                                          .mode = request.mode,
                                                          .in_list = request.signatures.has_value(),
                                                          .own_keys = request.trust.own_keys});
  format->prepare_verifying(job.open_policy(request.trust, request.mode, row));

  job.begin();
  if (is_absent(path)) return job.ledger().fail_now({path}, {Status::Missing, "the file is missing"});
  LineReader reader = open_stream(job, path, request.stream, format->input_to_verify(), LineReader::Reading::Parallel);
  if (format->input_to_verify().holds_signatures) reader.allow_for_signatures();

  verify_lines(job, request, row, *format, reader);
  reader.confirm_unchanged();
  if (reader.items_read() > 0) job.ledger().allow_empty();  // a shard may have none of them
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const VerifyStream& request) {
  return Job::run("verify", session, settings, [&](Job& job) { verify_stream(job, request); });
}

}  // namespace pqsign
