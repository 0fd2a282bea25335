#include "engine/jobs/seals/seal_writer.h"

#include <fmt/core.h>

#include "engine/session/signer.h"
#include "formats/text/encoding.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

std::optional<ReasonToKeep> reason_to_keep_seal(const OlderFile& older) {
  const std::string_view start = as_text(older.start);
  if (has_utf16_mark(start) && holds_checkpoint(as_text(decode_if_text(older.start)))) {
    throw InputError("the seal has been turned into UTF-16", "save it as UTF-8");
  }
  if (holds_checkpoint(without_marks(start)) || (older.whole && could_begin_seal(start))) return std::nullopt;
  return ReasonToKeep{"is not a seal file"};
}

}  // namespace

const PlannedOutput& SealWriter::plan(Sealing& sealing, const std::string& path) {
  return sealing.job().plan().add_output(
      path, {.what = "the seal", .reason_to_keep = reason_to_keep_seal, .grows = &sealing.rules().row});
}

SealWriter::SealWriter(Sealing& sealing, const PlannedOutput& output)
    : sealing_(sealing), job_(sealing.job()), output_(output.open_to_append()), seal_{output.path()} {
  if (output_.file().status().st_size > 0) seal_ = read_seal(job_, output_.reader(), &sealing.rules());
}

// To a sealer, a log that has become shorter is one more that has changed.
bool SealWriter::accepts(const History* history) const {
  bool is_sound = true;
  const auto refuse = [&](const Label& label, const Failure& failure) {
    const bool is_about_signers = failure.hint == Hint(sealing_.rules().row.mismatch_hint);
    job_.ledger().fail_now(
        label, {Status::Invalid, failure.reason,
                is_about_signers ? "if an earlier key of yours made it, give that key with {-p}" : failure.hint});
    is_sound = false;
  };
  if (!seal_.awaits_cover) {
    for (const Failure& objection : seal_.objections) refuse({seal_.name}, objection);
  }
  if (history == nullptr) {
    for (const auto& [place, bad] : seal_.bad) refuse({seal_.name}, bad.failure());
    return is_sound;
  }
  history->for_each_range([&](const History::Range& range) {
    if (range.failure) refuse(range.label, *range.failure);
  });
  if (const std::optional<Failure> change = history->change_since_closing()) refuse({sealing_.log()}, *change);
  return is_sound;
}

// Whoever verifies may demand a key or a pair of every checkpoint, so one that lacked it would spoil the seal for good.
void SealWriter::take_over() {
  if (seal_.last) {
    const Policy& policy = job_.session().policy();
    for (const DsseEnvelope::Signature& signature : seal_.open_last().signatures) {
      const std::string& id = signature.key_id;
      if (id.empty() || policy.trusted().find(id) != nullptr || policy.revocation(id)) continue;
      throw RefusedError(
          fmt::format("the last checkpoint of {} is also signed by the key {}", seal_.name, id.substr(0, 64)),
          "give that key with {-k} to sign with it, or with {-p} to go on without it");
    }
    for (const auto& [name, value] : seal_.last->meta) {
      if (sealing_.request().meta.contains(name)) continue;
      throw RefusedError(
          fmt::format("the last checkpoint of {} has {}={}, and this run has no {}", seal_.name, name, value, name),
          "give that pair with {--meta}, with the same value or a new one");
    }
  }
  if (const std::optional<uint64_t> offset = std::exchange(seal_.unfinished_offset, {})) {
    output_.cut_to(*offset);
    job_.environment().listener.warning(
        fmt::format("the last line of {} was unfinished, and has been cut off", seal_.name), {});
  }
}

bool SealWriter::has_same_signers() const {
  const auto is_ours = [&](const KnownKey* key) { return sealing_.keys().find(key->id) != nullptr; };
  return seal_.last_signers.size() == sealing_.keys().keys().size() && std::ranges::all_of(seal_.last_signers, is_ours);
}

void SealWriter::add_if_new(Checkpoint checkpoint, const GrowingLog* log) {
  const std::optional<Checkpoint>& last = seal_.last;
  if (last && last->size >= checkpoint.size) {
    const bool is_same_run = last->meta == sealing_.request().meta && has_same_signers();
    if (last->ends_seal() && !is_same_run) throw RefusedError(seal_.name + " is closed, and takes no more checkpoints");
    if (last->ends_seal() || last->size > checkpoint.size) return;
    if (is_same_run && last->state == checkpoint.state && last->bookmark == checkpoint.bookmark) return;
  }
  add(std::move(checkpoint), log);
}

void SealWriter::add(Checkpoint checkpoint, const GrowingLog* log) {
  if (checkpoint.size > 0) sealing_.note_checkpoint();
  Job::Timer timer(job_, Stage::Compute);
  checkpoint.created = format_time(sealing_.request().created.value_or(std::time(nullptr)));
  checkpoint.meta = sealing_.request().meta;
  DsseEnvelope envelope = unsigned_envelope(checkpoint);
  Signer signer(job_.session());
  KeyList signers;
  for (const KnownKey& key : sealing_.keys().keys()) {
    envelope.add_signature(key.id, signer.sign_alone(key, envelope.open().text.value(), sealing_.rules().framing));
    signers.push_back(&key);
  }

  timer.next(Stage::Write);
  if (log != nullptr) log->file().sync();
  const TextBuffer line = write_envelope(envelope);
  output_.append((seal_.lacks_line_end ? "\n" : "") + std::string(line.view()));
  seal_.lacks_line_end = false;

  const uint64_t before = seal_.size();
  const uint64_t number = seal_.checkpoints.empty() ? 1 : seal_.checkpoints.back().number + 1;
  // A run may last for years, and the last root stands for all before it.
  if (seal_.checkpoints.size() > 1) seal_.checkpoints.erase(seal_.checkpoints.begin(), seal_.checkpoints.end() - 1);
  seal_.add(number, std::move(checkpoint), trimmed(line.view()), std::move(signers));
  if (seal_.size() > before) job_.ledger().pass_now(line_range(before, seal_.size()), seal_.last_signers.front());
}

void SealWriter::check_in_place() const {
  check_undisturbed();
  if (!is_at(output_.file(), seal_.name)) throw InputError(seal_.name + " was renamed by another program");
}

Checkpoint checkpoint_of(const GrowingLog& log) { return {.size = log.prefix().lines, .root = log.prefix().root}; }

Checkpoint closing_checkpoint(GrowingLog& log) {
  const LogPrefix all = log.close();
  return {.size = all.lines, .root = all.root, .state = Checkpoint::State::Closed, .bytes = log.tree().bytes()};
}

void with_last_checkpoint(const std::function<void()>& work, const std::function<void()>& record) {
  try {
    work();
  } catch (const Error& first) {
    try {
      record();
    } catch (const Error&) {
      throw Error(first);
    }
    throw;
  }
}

}  // namespace pqsign
