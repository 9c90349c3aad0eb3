#include "sets/download.hpp"

#include <striate/neuro/error.hpp>

#include <curl/curl.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <exception>
#include <memory>

namespace striate::data {
namespace {

struct Transfer {
    CURL* curl;
    Index most_bytes;
    std::ostream& file;
    const std::function<void(Index, Index)>& progress;
    Index done = 0;
    std::exception_ptr failure = {};  ///< An exception must not pass through libcurl.

    void add(const char* bytes, Index count) {
        done += count;
        if (done > most_bytes) fail("the reply is longer than the published file");
        if (!file.write(bytes, count).flush()) fail("cannot be saved: {}", std::strerror(errno));
        curl_off_t total = -1;
        curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
        if (progress && total > 0) progress(done, total);
    }
};

std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* state) {
    auto& transfer = *static_cast<Transfer*>(state);
    try {
        transfer.add(bytes, static_cast<Index>(count));
        return count;
    } catch (...) {
        transfer.failure = std::current_exception();
        return 0;
    }
}

}  // namespace

void download(const std::string& address, Index most_bytes, std::ostream& file,
              const std::function<void(Index, Index)>& progress) {
    constexpr long patience_seconds = 60;
    std::array<char, CURL_ERROR_SIZE> cause = {};
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(),
                                                                     curl_easy_cleanup);
    CURL* curl = handle.get();
    if (curl == nullptr) fail("libcurl cannot start");
    Transfer transfer{curl, most_bytes, file, progress};

    curl_easy_setopt(curl, CURLOPT_URL, address.c_str());
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "striate/" STRIATE_VERSION);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, patience_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, patience_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);

    const CURLcode result = curl_easy_perform(curl);
    if (transfer.failure) std::rethrow_exception(transfer.failure);
    if (result != CURLE_OK)
        fail("{}; try again, or give another address with --mirror URL",
             cause[0] != '\0' ? cause.data() : curl_easy_strerror(result));
}

}  // namespace striate::data
