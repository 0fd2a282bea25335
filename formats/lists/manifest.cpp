#include "formats/lists/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include "engine/core/memory/large_vector.h"
#include "formats/lists/checksum_line.h"
#include "formats/lists/gpg_digest.h"
#include "formats/lists/list_lines.h"
#include "formats/lists/names.h"
#include "formats/lists/record.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

constexpr const char* use_sha512sum = "make the list with sha512sum or sha256sum";
constexpr const char* digest_needs_name =
    "put the name after each digest, as sha256sum does, or keep one digest alone beside its file, in FILE.sha256 or "
    "the like";

bool names_a_file(std::string_view text, const ManifestPlace& place) {
  return !text.empty() && text.size() < PATH_MAX && text.find('\0') == npos && place.is_file(std::string(text));
}

void refuse_json_array(std::string_view text) {
  text = trimmed(text);
  if (!text.starts_with('[') || !text.ends_with(']')) return;
  const char first = trimmed(text.substr(1)).front();
  if (first != '{' && first != '"') return;
  throw InputError("it is a JSON array, not JSON Lines",
                   fmt::format("jq {} '.[]' puts each element on a line of its own", first == '{' ? "-c" : "-r"));
}

bool looks_like_a_sum(std::string_view line) {
  if (ChecksumLine::split(line)) return true;
  const std::optional<GpgDigest> digest = GpgDigest::begin(line);
  return digest && digest->has_digits();
}

// The first entry that looks like more than a path decides, so that one damaged line does not change the rest.
ManifestFormat detect(ListLines lines, const ManifestPlace& place) {
  const bool named_for_a_digest = DigestFileName::split(place.name).has_value();
  while (const auto line = lines.next()) {
    if (line->role != ListLines::Role::Entry) continue;
    if (looks_like_a_sum(line->text)) return ManifestFormat::Sums;
    if (named_for_a_digest && is_bare_digest(line->text) && !names_a_file(line->text, place))
      return ManifestFormat::Sums;
    const std::string_view bare = trimmed(line->text);
    if (bare.starts_with('{') && trimmed(bare.substr(1)).starts_with('"')) return ManifestFormat::Jsonl;
  }
  return ManifestFormat::Paths;
}

// Whether a list that was taken for one of checksums is more likely one of paths, a few of which look like checksums.
bool mostly_paths(ListLines lines) {
  int64_t lead = 0;
  while (const auto line = lines.next()) {
    if (line->role == ListLines::Role::Entry) lead += looks_like_a_sum(line->text) ? -1 : 1;
  }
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
  ManifestReader(ManifestFormat format, const ManifestPlace& place, bool could_be_paths)
      : format_(format), place_(place), could_be_paths_(could_be_paths) {}

  void add(const ListLines::Line& line) {
    if (is_skipped(line)) return refuse_if_a_name(line);
    if (wrapped_ && line.role == ListLines::Role::Entry && wrapped_->digest.extend(line.text)) return;

    end_wrapped_digest();
    attempt(line.number, [&](ListedFile& file) { return read(line, file); });
  }

  void expect(size_t entries) { reserve_large(files_, entries); }

  std::vector<ListedFile> finish() {
    end_wrapped_digest();
    if (nameless_ && files_.size() == 1 && broken_.empty()) name_lone_digest();
    refuse_lone_broken_digests();
    if (kinds_.size() > 1) merge_digests(files_);
    if (format_ == ManifestFormat::Paths && files_.size() == 1 && is_bare_digest(files_[0].path)) {
      files_[0].detail().hint = digest_needs_name;  // but some stores do name their files so
    }
    return std::move(files_);
  }

 private:
  struct BrokenDigest {
    std::string path;
    std::string_view kind;
    uint64_t line;
  };

  // One that may go on in the next line.
  struct WrappedDigest {
    GpgDigest digest;
    uint64_t line;
  };

  struct NamelessDigest {
    std::string tag;
    std::string hex;
  };

  bool is_skipped(const ListLines::Line& line) const {
    if (line.role != ListLines::Role::Entry) return line.role == ListLines::Role::Skipped;
    return format_ == ManifestFormat::Sums && line.text.starts_with('#');  // as sha256sum reads it
  }

  // Whoever can name a file could otherwise keep it from being checked, in any list that ls or find made.
  void refuse_if_a_name(const ListLines::Line& line) {
    if (!names_a_file(line.text, place_) && (line.whole == line.text || !names_a_file(line.whole, place_))) return;

    ListedDetails& details = files_.emplace_back(ListedFile{.line = line.number}).detail();
    details.problem = fmt::format("'{}' would be skipped like a comment, but is the name of a file", line.text);
    details.hint = format_ == ManifestFormat::Paths
                       ? "to list the file, put ./ before its name; or else reword the line"
                       : "move that file away, or reword the line";
  }

  // An Error is the problem of that line alone.
  template <class Step>
  void attempt(uint64_t line, Step step) {
    ListedFile& file = files_.emplace_back(ListedFile{.line = line});
    try {
      if (!step(file)) return files_.pop_back();
      check_path(file);
    } catch (const Error& error) {
      file.path.clear();
      file.detail().problem = error.what();
      file.detail().hint = error.hint();
    }
  }

  static void check_path(ListedFile& file) {
    if (file.path.empty()) throw InputError("the path is empty");
    if (file.path.size() >= PATH_MAX) throw InputError("the path is longer than the system allows");
    if (file.path.find('\0') != npos) throw InputError("the path holds a NUL byte");
    if (file.path.find(utf8_mark) != npos) {
      file.detail().hint = "this name holds a byte-order mark; were two lists joined without a line break?";
    }
  }

  // These three are false if the line gives no entry, or none yet.
  bool read(const ListLines::Line& line, ListedFile& file) {
    if (line.role == ListLines::Role::OutsideFrame) {
      throw InputError("the list is clear-signed, and this line is outside its signed part");
    }
    if (line.text.size() > longest_line) throw InputError("the line is longer than the limit of 64 MiB");

    if (format_ == ManifestFormat::Sums) return read_sum(line.text, file);
    if (format_ == ManifestFormat::Jsonl) {
      read_json(line.text, file);
    } else {
      file.path = line.text;
    }
    return true;
  }

  bool read_sum(std::string_view line, ListedFile& file) {
    if (is_bare_digest(line)) return take_sum({{}, trimmed(line), {}}, file);
    if (const auto sum = ChecksumLine::split(line)) return take_sum(*sum, file);

    std::optional<GpgDigest> digest = GpgDigest::begin(line);
    if (!digest) throw not_a_checksum();
    wrapped_ = {std::move(*digest), file.line};
    return false;
  }

  bool take_sum(const ChecksumLine& sum, ListedFile& file) {
    file.path = sum.path();
    if (file.path.empty() || file.path == "-") nameless_ = {std::string(sum.tag()), std::string(sum.hex())};
    if (file.path.empty()) throw InputError("this is a digest without a file's name", digest_needs_name);
    if (!sum.broken_digest().empty()) {
      broken_.push_back({file.path, sum.broken_digest(), file.line});
      return false;
    }

    file.detail().digests = {sum.digest()};
    file.detail().lacks_tag = sum.tag().empty();
    file.detail().name_may_be_marked = sum.name_may_be_marked();
    file.detail().untagged = sum.could_be_blake2b();
    if (file.path == "-") file.detail().hint = "this digest is of standard input; make the list from the file's name";
    kinds_.insert(file.detail().digests.front().algorithm);
    return true;
  }

  InputError not_a_checksum() const {
    return InputError("this is not a checksum line",
                      could_be_paths_ ? "if the list is of paths, give {--manifest-format} paths" : Hint());
  }

  void end_wrapped_digest() {
    if (!wrapped_) return;

    attempt(wrapped_->line, [&](ListedFile& file) {
      if (!wrapped_->digest.has_digits()) throw not_a_checksum();
      return take_sum(wrapped_->digest.sum(), file);
    });
    wrapped_.reset();
  }

  // A digest that is all of app.sha512 can mean only the app beside it. Among other lines it may have lost its name.
  void name_lone_digest() {
    const std::optional<DigestFileName> name = DigestFileName::split(place_.name);
    if (!name) return;

    const uint64_t line = files_.front().line;
    files_.clear();
    const NamelessDigest digest = *nameless_;
    attempt(line, [&](ListedFile& file) {
      if (!stays_below_root(name->file)) {
        throw InputError(fmt::format("this digest alone is that of {}, which lies outside the root", name->file),
                         "give the list's directory with {-C}");
      }
      return take_sum({digest.tag.empty() ? name->tag : digest.tag, digest.hex, name->file}, file);
    });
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
    for (const auto& [path, kind, line] : broken_) {
      if (covered.contains(tidy_name(path))) continue;
      throw InputError(fmt::format("line {} has {} checksum, which is too weak against collisions", line, kind),
                       use_sha512sum);
    }
  }

  const ManifestFormat format_;
  const ManifestPlace& place_;
  const bool could_be_paths_;
  RecordParser parser_{RecordParser::Use::Entry};
  std::vector<ListedFile> files_;
  std::vector<BrokenDigest> broken_;
  std::optional<WrappedDigest> wrapped_;
  std::optional<NamelessDigest> nameless_;  // the last
  std::set<const DigestAlgorithm*> kinds_;
};

}  // namespace

std::vector<ListedFile> parse_manifest(SecretBytes text, ManifestFormat format, const ManifestPlace& place) {
  text.resize(text.size() + line_padding);
  const std::string_view list = as_text(text).substr(0, text.size() - line_padding);
  ListLines lines(list, format);
  bool could_be_paths = false;
  if (format == ManifestFormat::Detect) {
    refuse_json_array(list);
    format = detect(lines, place);
    could_be_paths = format == ManifestFormat::Sums && mostly_paths(lines);
  }

  ManifestReader reader(format, place, could_be_paths);
  reader.expect(lines.likely_count());
  while (const auto line = lines.next()) reader.add(*line);
  return reader.finish();
}

}  // namespace pqsign
