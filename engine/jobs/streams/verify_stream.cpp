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
  void operator()(Lines& lines, const Devices::Device& device, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    if (finder_) {
      for (const uint64_t line : lines.left_to_others()) finder_->set_aside({.line = line});
    }

    lines.for_each_piece([&] {
      for (auto line = lines.begin(); line != lines.end(); ++line) {
        if (items_.empty()) verifier_.begin(device, lines.expected_size(), 2 * job_.batch_size(device));
        if (!lines.comes_in_pieces() && line + 1 != lines.end()) lines.prefetch(line[1]);
        add(lines, *line);
        if (verifier_.is_full()) verify_batch(lines, page, timer);
      }
    });
    if (!items_.empty()) verify_batch(lines, page, timer);

    const std::lock_guard lock(shared_.mutex);
    shared_.own_algorithms.insert(verifier_.own_algorithms().begin(), verifier_.own_algorithms().end());
  }

 private:
  struct Kept {
    size_t start = 0;
    size_t size = 0;
  };

  struct Item {
    Lines::Line line;
    uint64_t bytes = 0;
    Kept id;
    Kept text;  // if it came in a piece, and may be wanted again
  };

  void verify_batch(const Lines& lines, Page& page, Job::Timer& timer) {
    timer.next(Stage::Compute);
    std::ranges::fill(kept_.extend(line_padding), ' ');
    verifier_.verify([&](size_t index) -> const Opened& {
      const Item& item = items_[index];
      open(item.line.number, [&] { return lines.comes_in_pieces() ? view(item.text) : lines[item.line]; });
      return opened_;
    });

    timer.next(Stage::Write);
    const uint64_t lines_before = lines.lines_before();
    verifier_.for_each_judgement([&](size_t index, const Judgement& judgement) {
      const Item& item = items_[index];
      job_.ledger().judged(page, {.line = lines_before + item.line.number, .id = view(item.id)}, judgement, item.bytes);
    });
    items_.clear();
    kept_.truncate(0);
    timer.next(Stage::Read);
  }

  void add(const Lines& lines, const Lines::Line& line) {
    if (std::optional<Failure> failure = open(line.number, [&] { return lines[line]; })) {
      verifier_.add_failed(std::move(*failure));
    } else {
      verifier_.add(opened_);
    }

    Item& item = items_.emplace_back(Item{line, opener_->bytes(), keep(line.too_long ? "" : opener_->id())});
    if (lines.comes_in_pieces() && verifier_.may_reopen_last()) item.text = keep(lines[line]);
  }

  Kept keep(std::string_view text) {
    const Kept kept{kept_.size(), text.size()};
    kept_ += text;
    return kept;
  }

  std::string_view view(Kept kept) const { return kept_.view().substr(kept.start, kept.size); }

  // `text()` may throw Error.
  template <class Text>
  std::optional<Failure> open(uint64_t line, Text text) {
    std::optional<Failure> failure;
    try {
      opened_.clear();
      failure = opener_->open(text(), opened_);
    } catch (const Error& error) {
      failure = Failure::of(error);
    }
    if (!finder_) return failure;

    if (!failure) return take_listed_signature(line);
    finder_->set_aside({.line = line});  // so that the line does not fail a second time, as missing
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
  std::vector<Item> items_;  // of the batch
  TextBuffer kept_;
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
  // A list is searched by the number of each line, which is not yet known of one in a piece.
  const auto reading = request.signatures ? LineReader::Reading::Parallel : LineReader::Reading::InPieces;
  LineReader reader = open_stream(job, path, request.stream, format->input_to_verify(), reading);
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
