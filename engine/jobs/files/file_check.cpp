#include "engine/jobs/files/file_check.h"

namespace pqsign {

Verdicts::Verdict check_text(Job& job, const FileEnvelope& envelope, const Policy& policy, ByteView text,
                             Bytes stored) {
  const InputFile nameless{};
  FileTask task;
  task.reset(nameless);
  FileCheck check(envelope, policy);
  if (auto failure = check.ask(task, std::move(stored), {})) return {.failure = std::move(failure)};

  MessageHasher(job.devices().absorber()).hash(task.hashes, {&text, 1});
  for (Digest& wanted : task.digests) wanted = Hasher().digest(*wanted.algorithm, text);
  task.keep_start(text);
  task.bytes = text.size();

  Verdicts verdicts(job, policy);
  verdicts.begin(job.devices().choose(), 1);
  check.add_to(verdicts, task);
  const Verdicts::Verdict& verdict = verdicts.settle().front();
  return {.failure = verdict.failure, .key_id = verdict.key_id};
}

}  // namespace pqsign
