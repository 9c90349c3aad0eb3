#include <striate/data/fetch.hpp>

#include <striate/neuro/error.hpp>

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "input/gzip_stream.hpp"
#include "output/pending_file.hpp"
#include "sets/download.hpp"
#include "sets/published.hpp"

namespace striate::data {
namespace {

namespace fs = std::filesystem;

/// Of the unzipped contents. It stops soon after `most_bytes`, when they cannot be right.
std::string md5_of(const fs::path& path, Index most_bytes) {
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> md5(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
    if (!md5 || EVP_DigestInit(md5.get(), EVP_md5()) != 1) fail("OpenSSL does not offer MD5");
    GzipStream stream(path);
    std::vector<std::byte> block(std::size_t{1} << 20);
    for (std::size_t got = block.size(); got > 0 && stream.position() <= most_bytes;) {
        got = stream.read(block);
        EVP_DigestUpdate(md5.get(), block.data(), got);
    }
    std::array<unsigned char, 16> digest = {};
    EVP_DigestFinal(md5.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

void verify(const fs::path& path, const PublishedFile& file) {
    if (const std::string md5 = md5_of(path, file.bytes); md5 != file.md5)
        fail("the checksum is wrong: the contents' MD5 must be {}, got {}", file.md5, md5);
}

/// The copy of a file that is already there and right, or an empty path if it is to be fetched.
fs::path good_copy(const fs::path& folder, const PublishedFile& file, bool overwrite) {
    const fs::path target = folder / file.name;
    fs::path good;
    // An unzipped copy may be read in place of the download, so it has to be right too.
    for (const fs::path& path : {target, fs::path(target).replace_extension()}) {
        std::error_code absent;
        if (!fs::is_regular_file(path, absent) || (path != target && target.extension() != ".gz"))
            continue;
        try {
            verify(path, file);
            good = path;
        } catch (const Error& error) {
            if (path != target) fail("{}: {}; move it away", path.string(), error.what());
            if (!overwrite) fail("{}: {}; pass --force to replace it", path.string(), error.what());
            return {};
        }
    }
    return good;
}

void fetch_file(const std::string& address, const fs::path& target, const PublishedFile& file,
                const FetchOptions& options) {
    constexpr Index gzip_overhead = Index{1} << 16;
    PendingFile pending(target, options.overwrite);
    if (options.on_start) options.on_start(address);
    concerning(address, [&] {
        std::ofstream stream = pending.open();
        download(address, file.bytes + gzip_overhead, stream, options.on_progress);
        stream.close();
        if (!stream) fail("cannot be saved: {}", std::strerror(errno));
        verify(pending.path(), file);
    });
    pending.commit();
}

}  // namespace

void fetch_data_set(std::string_view name, const fs::path& folder, const FetchOptions& options) {
    const Published* set = find_published(name);
    if (set == nullptr) {
        std::vector<std::string> names;
        for (const Published& known : published_sets()) names.emplace_back(known.name);
        fail_unknown("data set", name, names);
    }
    std::string_view base = options.mirror.empty() ? set->address : options.mirror;
    if (!base.starts_with("http://") && !base.starts_with("https://"))
        fail("--mirror must start with http:// or https://, got '{}'", base);
    if (base.ends_with('/')) base.remove_suffix(1);

    // All are checked first, so that nothing is added to a folder that holds another data set.
    std::vector<const PublishedFile*> wanted;
    for (const PublishedFile& file : set->files) {
        const fs::path copy = good_copy(folder, file, options.overwrite);
        if (copy.empty())
            wanted.push_back(&file);
        else if (options.on_ready)
            options.on_ready(copy, false);
    }
    for (const PublishedFile* file : wanted) {
        fetch_file(fmt::format("{}/{}", base, file->name), folder / file->name, *file, options);
        if (options.on_ready) options.on_ready(folder / file->name, true);
    }
}

}  // namespace striate::data
