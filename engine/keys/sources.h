// Where keys come from: files, directories, env:NAME, fd:N and helpers.
#pragma once

#include <string>
#include <vector>

#include "engine/io/file.h"

namespace pqsign {

// The first holds a million keys of any kind. A pipe or a device shows that it is too large only by filling memory.
constexpr size_t largest_key_file = size_t{8} << 30;
constexpr size_t largest_key_stream = size_t{256} << 20;

using Sources = std::vector<std::string>;

inline constexpr std::string_view private_key_extension = ".key";
inline constexpr std::string_view public_key_extension = ".pub";

// It may follow fd:N, so that messages say what the library's caller gave.
inline constexpr std::string_view key_object_label = " (a key object)";

// What follows `prefix`, if the source begins with it.
std::optional<std::string> after(std::string_view prefix, const std::string& source);

// The SCHEME of a source SCHEME:REST that names a helper's key, and not a file.
std::optional<std::string> helper_scheme(const std::string& source);

// Throws RequestError, without repeating the source, if it is a pkcs11: URI with a PIN in it.
void refuse_pin_in(const std::string& source);

bool is_directory_source(const std::string& source);

// The sources, with each directory replaced by its files that end in one of `extensions`.
Sources expand_sources(const Sources& sources, std::initializer_list<std::string_view> extensions);

// The source itself or, for a directory, every file below it: a list that restricts must lose none. Throws Error.
Sources every_file_of(const std::string& source);

// A path of the file behind the source, "-" for standard input, or nothing for a variable.
OptionalPath path_behind(const std::string& source);

// No error of these repeats a source that may be a secret given by mistake.
enum class IfEmpty { Refuse, Accept };
SecretBytes read_variable(const std::string& name, IfEmpty if_empty);
File open_source(const std::string& source);             // not for a variable
SecretBytes read_key_source(const std::string& source);  // decoded, if it is text

}  // namespace pqsign
