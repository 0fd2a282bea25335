#include "engine/jobs/streams/older_lines.h"

#include <fmt/format.h>

#include <set>

#include "engine/session/verifier.h"

namespace pqsign {
namespace {

// What a line says of its key proves nothing: two keys may have one name, and one key several.
bool is_signed_by_own_key(Session& signing, const Envelope& row, const LineFormat& format, std::string_view line) {
  Session session(signing, signing.environment());
  session.use_policy(std::make_shared<const Policy>(signing.environment(), signing.keys().ring()));

  const std::string padded = std::string(line) + std::string(line_padding, ' ');
  const std::unique_ptr<LineOpener> opener = format.opener();
  Opened opened;
  if (opener->open(std::string_view(padded).substr(0, line.size()), opened)) return false;
  return !Verifier(session, row).judge_alone(opened).signers.empty();
}

bool holds_all_lines(const std::string& path, std::set<std::string, std::less<>> lines) {
  const auto status = path == "-" ? std::nullopt : status_of(path);
  if (!status || !S_ISREG(status->st_mode)) return false;
  const auto cross_off = [&](std::string_view line) {
    if (const auto found = lines.find(line); found != lines.end()) lines.erase(found);
    return std::optional<ReasonToKeep>();
  };
  const File file = File::open_input(path);
  OlderFile content{file};
  lines_kind("", cross_off, LinesAsked::All).reason_to_keep(content);
  return lines.empty();
}

}  // namespace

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

OutputKind resigned_lines_kind(Session& session, const Envelope& row, const LineFormat& format,
                               const std::string& input) {
  const auto reason_to_keep = [&session, &row, &format, input](OlderFile& older) -> std::optional<ReasonToKeep> {
    constexpr size_t most_foreign_bytes = size_t{64} << 20;
    std::set<std::string, std::less<>> foreign;
    size_t foreign_bytes = 0;
    std::optional<std::string> own_mark;
    std::optional<ReasonToKeep> reason;
    const auto note = [&](std::string_view line) -> std::optional<ReasonToKeep> {
      std::optional<ReasonToKeep> own = format.reason_to_keep(line);
      if (!own && format.lines_have_owners() && own_mark != format.mark_of_owner(line)) {
        if (is_signed_by_own_key(session, row, format, line)) {
          own_mark = format.mark_of_owner(line);
        } else {
          own = {fmt::format("holds {} that is by another key, and is not in the input", row.noun)};
        }
      }
      if (!own) return std::nullopt;
      reason = std::move(own);
      foreign.emplace(line);
      return (foreign_bytes += line.size()) > most_foreign_bytes ? reason : std::nullopt;
    };
    if (lines_kind("", note, LinesAsked::All).reason_to_keep(older)) return reason;
    return foreign.empty() || holds_all_lines(input, std::move(foreign)) ? std::nullopt : reason;
  };
  return {.what = "the signatures", .reason_to_keep = reason_to_keep, .is_judged_once = true};
}

}  // namespace pqsign
