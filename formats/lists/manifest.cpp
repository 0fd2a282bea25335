#include "formats/lists/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include "formats/lists/checksum_line.h"
#include "formats/lists/clear_signed.h"
#include "formats/lists/names.h"
#include "formats/lists/record.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr const char* use_sha512sum = "make the list with sha512sum or sha256sum";
constexpr const char* digest_needs_name = "a checksum list has a name after each digest, as sha256sum prints it";

char separator_of(std::string_view text, ManifestFormat format) {
  if (format == ManifestFormat::Nul) return '\0';
  if (text.find('\0') == npos) return text.find('\n') == npos && text.find('\r') != npos ? '\r' : '\n';
  if (text.size() >= 4 && ((text[0] == 0 && text[2] == 0) || (text[1] == 0 && text[3] == 0)) &&
      (text.find({"\n\0", 2}) != npos || text.find({"\0\n", 2}) != npos)) {
    throw InputError("it looks like UTF-16 without a byte-order mark",
                     format == ManifestFormat::Detect ? Hint("save it as UTF-8, or give {--manifest-format} nul")
                                                      : "make the list in UTF-8");
  }
  if (text.find({"\r\0\n\0", 4}) != npos || text.find("\n\xff\xfe") != npos || text.find("\n\xfe\xff") != npos) {
    throw InputError("one part of it is UTF-16, and another is not", "make every part in UTF-8");
  }
  return format == ManifestFormat::Detect || format == ManifestFormat::Sums ? '\0' : '\n';
}

// The lines of a list, less blank ones, comments and any OpenPGP frame.
class ListLines {
 public:
  struct Line {
    std::string_view text;
    uint64_t number;
    bool outside_frame;
  };

  ListLines(std::string_view text, ManifestFormat format) : rest_(text), separator_(separator_of(text, format)) {
    if (separator_ != '\0' && format != ManifestFormat::Paths && ClearSigned::occurs_in(text)) frame_.emplace();
  }

  bool framed() const { return frame_.has_value(); }

  std::optional<Line> next() {
    while (!rest_.empty()) {
      Line line{rest_.substr(0, rest_.find(separator_)), ++number_, false};
      rest_.remove_prefix(std::min(line.text.size() + 1, rest_.size()));
      if (separator_ == '\0' ? !line.text.empty() : unwrap(line)) return line;
    }
    if (frame_ && !frame_->complete()) {
      throw InputError("it is clear-signed, and ends before its OpenPGP signature does", "copy all of it again");
    }
    return std::nullopt;
  }

 private:
  // False if nothing is left of the line.
  bool unwrap(Line& line) {
    std::string_view& text = line.text;
    if (text.ends_with('\r')) text.remove_suffix(1);
    const auto role = frame_ ? frame_->take(text) : ClearSigned::Role::Signed;
    line.outside_frame = role == ClearSigned::Role::Unsigned;
    if (role != ClearSigned::Role::Signed) return line.outside_frame;
    return !is_blank(text) && text != "#" && !text.starts_with("# ");
  }

  std::string_view rest_;
  char separator_;
  uint64_t number_ = 0;
  std::optional<ClearSigned> frame_;
};

void refuse_json_array(std::string_view text) {
  text = trimmed(text);
  if (!text.starts_with('[') || !text.ends_with(']')) return;
  const char first = trimmed(text.substr(1)).front();
  if (first != '{' && first != '"') return;
  throw InputError("it is a JSON array, not JSON Lines",
                   fmt::format("jq {} '.[]' puts each element on a line of its own", first == '{' ? "-c" : "-r"));
}

// The first entry that looks like more than a path decides, so that one damaged line does not change the rest.
ManifestFormat detect(ListLines lines) {
  while (const auto line = lines.next()) {
    if (line->outside_frame) continue;
    if (ChecksumLine::split(line->text) || is_gpg_digest(line->text)) return ManifestFormat::Sums;
    const std::string_view bare = trimmed(line->text);
    if (bare.starts_with('{') && trimmed(bare.substr(1)).starts_with('"')) return ManifestFormat::Jsonl;
  }
  return ManifestFormat::Paths;
}

// Whether a list that was taken for one of checksums is more likely one of paths, a few of which look like checksums.
bool mostly_paths(ListLines lines) {
  int64_t lead = 0;
  while (const auto line = lines.next()) lead += ChecksumLine::split(line->text) ? -1 : 1;
  return lead > 0 && !lines.framed();
}

// Gives each file one entry, with a digest of each kind. A second digest of one kind goes to a second entry.
void merge_digests(std::vector<ListedFile>& files) {
  struct Listing {
    std::vector<ListedDetails*> entries;
    std::map<const DigestAlgorithm*, size_t> digests_of_kind;
  };
  std::map<std::string, Listing> listings;  // not a hash table, which chosen names could fill in one place
  for (ListedFile& file : files) {
    if (file.path.empty()) continue;
    Listing& listing = listings[tidy_name(file.path)];
    const Digest& digest = file.details->digests.front();
    const size_t place = listing.digests_of_kind[digest.algorithm]++;
    if (place == listing.entries.size()) {
      listing.entries.push_back(file.details.get());
      continue;
    }
    listing.entries[place]->digests.push_back(digest);
    listing.entries[place]->untagged |= file.details->untagged;
    file.details.reset();
  }
  std::erase_if(files, [](const ListedFile& file) { return !file.details; });
}

class ManifestReader {
 public:
  ManifestReader(ManifestFormat format, bool could_be_paths) : format_(format), could_be_paths_(could_be_paths) {}

  void add(const ListLines::Line& line) {
    if (format_ == ManifestFormat::Sums && !line.outside_frame && sets_aside(line)) return;
    ListedFile& file = files_.emplace_back(ListedFile{.line = line.number});
    try {
      read(line, file);
    } catch (const Error& error) {
      file.path.clear();
      file.detail().problem = error.what();
      file.detail().hint = error.hint();
    }
  }

  std::vector<ListedFile> finish() {
    refuse_lone_broken_digests();
    if (kinds_.size() > 1) merge_digests(files_);
    if (format_ == ManifestFormat::Paths && files_.size() == 1 && is_bare_digest(files_[0].path)) {
      files_[0].detail().hint = digest_needs_name;  // but some stores do name their files so
    }
    return std::move(files_);
  }

 private:
  struct BrokenDigest {
    ChecksumLine sum;
    uint64_t line;
  };

  // Takes the lines of a checksum list that give no entry, and throws for one that condemns the whole list.
  bool sets_aside(const ListLines::Line& line) {
    if (line.text.starts_with('#')) return true;  // as sha256sum reads it
    const auto sum = ChecksumLine::split(line.text);
    if (!sum && is_gpg_digest(line.text)) {
      throw InputError(fmt::format("line {} has a digest as 'gpg --print-md' prints it", line.number), use_sha512sum);
    }
    if (!sum || sum->broken_digest().empty()) return false;
    broken_.push_back({*sum, line.number});
    return true;
  }

  void read(const ListLines::Line& line, ListedFile& file) {
    if (line.outside_frame) throw InputError("the list is clear-signed, and this line is outside its signed part");
    if (line.text.size() > longest_line) throw InputError("the line is longer than the limit of 64 MiB");
    if (format_ == ManifestFormat::Sums) {
      read_sum(line.text, file);
    } else if (format_ == ManifestFormat::Jsonl) {
      read_json(line.text, file);
    } else {
      file.path = line.text;
    }
    if (file.path.empty()) throw InputError("the path is empty");
    if (file.path.size() >= PATH_MAX) throw InputError("the path is longer than the system allows");
    if (file.path.find('\0') != npos) throw InputError("the path holds a NUL byte");
    if (file.path.find(utf8_mark) != npos) {
      file.detail().hint = "this name holds a byte-order mark; were two lists joined without a line break?";
    }
  }

  void read_sum(std::string_view line, ListedFile& file) {
    if (is_bare_digest(line)) throw InputError("this is a digest without a file's name", digest_needs_name);
    const auto sum = ChecksumLine::split(line);
    if (!sum)
      throw InputError("this is not a checksum line",
                       could_be_paths_ ? "if the list is of paths, give {--manifest-format} paths" : Hint());
    file.path = sum->path();
    file.detail().digests = {sum->digest()};
    file.detail().untagged = sum->could_be_blake2b();
    if (file.path == "-") file.detail().hint = "this digest is of standard input; make the list from the file's name";
    kinds_.insert(file.detail().digests.front().algorithm);
  }

  void read_json(std::string_view line, ListedFile& file) {
    try {
      const Record& record = parser_.parse(line);
      if (!record.id.empty()) file.detail().id = record.id;
      if (!record.path) throw InputError("the record has no 'path'");
      file.path = *record.path;
      if (record.key_id) file.detail().key_id = *record.key_id;
      if (record.context) file.detail().context.emplace(record.context->begin(), record.context->end());
    } catch (const Error&) {
      file.detail().id = parser_.id();
      throw;
    }
  }

  // Beside a sound digest of the same file, a broken one does no harm.
  void refuse_lone_broken_digests() const {
    if (broken_.empty()) return;
    std::set<std::string> covered;
    for (const ListedFile& file : files_) {
      if (!file.path.empty()) covered.insert(tidy_name(file.path));
    }
    for (const auto& [sum, line] : broken_) {
      if (covered.contains(tidy_name(sum.path()))) continue;
      throw InputError(
          fmt::format("line {} has {} checksum, and collisions can be made for those", line, sum.broken_digest()),
          use_sha512sum);
    }
  }

  const ManifestFormat format_;
  const bool could_be_paths_;
  RecordParser parser_{RecordParser::Use::Entry};
  std::vector<ListedFile> files_;
  std::vector<BrokenDigest> broken_;
  std::set<const DigestAlgorithm*> kinds_;
};

}  // namespace

std::vector<ListedFile> parse_manifest(SecretBytes text, ManifestFormat format) {
  text.resize(text.size() + line_padding);
  const std::string_view list = as_text(text).substr(0, text.size() - line_padding);
  ListLines lines(list, format);
  bool could_be_paths = false;
  if (format == ManifestFormat::Detect) {
    refuse_json_array(list);
    format = detect(lines);
    could_be_paths = format == ManifestFormat::Sums && mostly_paths(lines);
  }

  ManifestReader reader(format, could_be_paths);
  while (const auto line = lines.next()) reader.add(*line);
  return reader.finish();
}

}  // namespace pqsign
