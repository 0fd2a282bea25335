#include "engine/jobs/streams/older_lines.h"

#include <fmt/format.h>

#include "engine/session/verifier.h"

namespace pqsign {
namespace {

// What a line says of its key proves nothing: two keys may have one name, and one key several.
bool is_signed_by_own_key(Session& signing, const Envelope& row, const LineFormat& format, std::string_view line) {
  Session session(signing, signing.environment());
  session.use_policy(std::make_shared<const Policy>(signing.environment(), signing.keys().ring()));
  return has_trusted_signer(session, row, format, line);
}

}  // namespace

bool has_trusted_signer(Session& session, const Envelope& row, const LineFormat& format, std::string_view line) {
  const std::string padded = std::string(line) + std::string(line_padding, ' ');
  const std::unique_ptr<LineOpener> opener = format.opener();
  Opened opened;
  if (opener->open(std::string_view(padded).substr(0, line.size()), opened)) return false;
  return !Verifier(session, row).judge_alone(opened).signers.empty();
}

OutputKind signed_lines_kind(Session& session, const Envelope& row, const std::shared_ptr<const LineFormat>& format) {
  if (!format->lines_have_owners()) {
    return lines_kind("the signatures", [format](std::string_view line) { return format->reason_to_keep(line); });
  }
  const auto reason_to_keep = [&session, &row, format, own_mark = std::make_shared<std::optional<std::string>>()](
                                  std::string_view line) -> std::optional<ReasonToKeep> {
    if (*own_mark == format->mark_of_owner(line)) return std::nullopt;
    if (auto reason = format->reason_to_keep(line)) return reason;
    if (!is_signed_by_own_key(session, row, *format, line))
      return ReasonToKeep{fmt::format("holds {} by another key", row.noun)};
    *own_mark = format->mark_of_owner(line);
    return std::nullopt;
  };
  return lines_kind("the signatures", reason_to_keep, LinesAsked::All);
}

}  // namespace pqsign
