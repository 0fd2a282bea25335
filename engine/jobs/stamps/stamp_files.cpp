#include "engine/jobs/stamps/stamp_files.h"

#include <fmt/core.h>

#include "formats/envelopes/recognition.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

size_t largest_with_stamps(Envelopes envelopes) {
  size_t largest = 0;
  for (const Envelope* envelope : envelopes) {
    if (envelope->add_stamps != nullptr) largest = std::max(largest, envelope->largest);
  }
  return largest;
}

// False if the file needs no new stamp.
bool stamp_file(Job& job, PlannedOutput& output, Stamper& stamper) {
  const Environment& environment = job.environment();
  if (is_absent(output.path())) throw InputError("the file is missing");
  output.open();  // it holds a lock, so that no signature that another run adds meanwhile is lost
  SecretBytes file = decode_if_text(
      File::open_input(output.path(), &job.cancellation()).read_all(largest_with_stamps(environment.envelopes)));

  const Envelope* envelope = recognise(environment, file);
  if (envelope == nullptr || envelope->add_stamps == nullptr) {
    throw InputError(envelope == nullptr ? "it is no signature"
                                         : fmt::format("it is {}, which has no place for a time stamp", envelope->noun),
                     "give a bundle, or a CMS signature such as FILE.p7s");
  }

  bool has_changed = false;
  const auto source = [&, ask = stamper.source()](ByteView signature, std::span<const Bytes> held) {
    std::optional<Bytes> stamp = ask(signature, held);
    has_changed = has_changed || stamp;
    return stamp;
  };
  const TextBuffer stamped = envelope->add_stamps(environment, std::move(file), source);
  if (!has_changed) return false;
  if (stamped.size() > envelope->largest) {
    throw InputError(fmt::format("it would be larger than the limit of {} MiB", envelope->largest >> 20));
  }
  output.write(stamped.view());
  output.commit();
  return true;
}

void stamp_files(Job& job, const StampFiles& request) {
  const auto is_read_as_one = [](const OlderFile& /*older*/) { return std::optional<ReasonToKeep>(); };
  std::vector<PlannedOutput*> outputs;
  std::set<std::string> destinations;
  for (const std::string& path : request.files) {
    if (Output::is_live(path)) throw RequestError(path + " is not a regular file, so it cannot be stamped in place");
    if (!destinations.insert(destination_of(path).value_or(path)).second) continue;
    outputs.push_back(&job.plan().add_output(path, {"the time stamps", is_read_as_one}));
  }
  job.begin();

  Stamper stamper(request.service, job.cancellation());
  size_t unchanged = 0;
  for (PlannedOutput* output : outputs) {
    job.cancellation().throw_if_requested();
    std::optional<Failure> failure;
    try {
      if (!stamp_file(job, *output, stamper)) ++unchanged;
    } catch (const Error& error) {
      failure = Failure::of(error);
    }
    output->discard();
    failure ? job.ledger().fail_now({output->path()}, *failure) : job.ledger().pass_now({output->path()}, nullptr);
  }
  if (unchanged > 0)
    job.ledger().remark(fmt::format("{} had this authority's stamps already", counted(unchanged, "file")));
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const StampFiles& request) {
  return Job::run("timestamp", session, settings, [&](Job& job) { stamp_files(job, request); });
}

}  // namespace pqsign
