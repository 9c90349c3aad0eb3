#pragma once

#include <filesystem>
#include <thread>

namespace striate::data {

/// While a large file is written, keeps sending it to the disk and freeing its cached pages. The
/// system can then reuse those pages, in place of evicting everything else for a stream that nobody
/// is reading. It runs on the returned thread, so a slow disk does not hold up the writer.
std::jthread write_behind(const std::filesystem::path& path);

}  // namespace striate::data
