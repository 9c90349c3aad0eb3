// What a caller of the library sees and the program's tests cannot: life after a failure.

#include <striate/data/simulation.hpp>

#include <sys/resource.h>
#include <highfive/H5File.hpp>

#include <csignal>

#include "neuro/lab.hpp"

namespace striate::test {
namespace {

namespace fs = std::filesystem;

struct Folder {
    fs::path path = fs::temp_directory_path() / fmt::format("striate-{}", std::random_device{}());
    fs::path file = path / "out.h5";

    Folder() { fs::create_directory(path); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() { fs::remove_all(path); }
};

/// While it lives, writing beyond `bytes` fails as on a full disk.
class SizeLimit {
public:
    explicit SizeLimit(rlim_t bytes) {
        std::signal(SIGXFSZ, SIG_IGN);
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit limit{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    SizeLimit(const SizeLimit&) = delete;
    SizeLimit& operator=(const SizeLimit&) = delete;
    ~SizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }

private:
    rlimit before_{};
};

data::Simulation ten_frames(Device device = Device::cpu) {
    return {preset("fioresi"),
            data::StimulusSeries{.stimulus = WhiteNoise{}, .size = {9, 14}, .repeats = 10},
            {.device = device, .batch = 4}};
}

Values stored(const fs::path& path) {
    const auto dataset = HighFive::File(path.string()).getDataSet("v1/response");
    Values values(dataset.getElementCount());
    dataset.read_raw(values.data());
    return values;
}

TEST_CASE("A simulation stores what the simulator computes, and runs once", "[simulation]") {
    Lab lab;
    const Folder folder;
    data::Simulation simulation = ten_frames(lab.context.device());
    std::vector<Index> reported;
    CHECK(simulation.run({.file = folder.file,
                          .progress = [&](Index done) { reported.push_back(done); }}) == 10);
    CHECK(reported == std::vector<Index>{4, 8, 10});
    const Field stimulus = render(lab.context, WhiteNoise{}, {{9, 14}, 32}, 10);
    CHECK(stored(folder.file) == lab.output(preset("fioresi").pathway, stimulus));
    CHECK_THROWS_WITH(simulation.run({.file = folder.path / "b.h5"}), ContainsSubstring("once"));
}

TEST_CASE("A simulation that is cancelled leaves nothing", "[simulation]") {
    const Folder folder;
    CHECK_THROWS_WITH(ten_frames().run({.file = folder.file,
                                        .pictures = folder.path,
                                        .progress = [](Index) { fail("enough"); }}),
                      "enough");
    CHECK(fs::is_empty(folder.path));
}

TEST_CASE("The library still works after a disk has filled at any point", "[simulation]") {
    const Folder folder;
    ten_frames().run({.file = folder.file});
    const Values expected = stored(folder.file);
    const auto size = fs::file_size(folder.file);
    fs::remove(folder.file);
    for (rlim_t bytes = 0; bytes < size; bytes += 997) {
        const auto run = [&] {
            const SizeLimit limit(bytes);
            ten_frames().run({.file = folder.file});
        };
        CAPTURE(bytes);
        CHECK_THROWS_WITH(run(), ContainsSubstring("cannot write"));
        CHECK(fs::is_empty(folder.path));
    }
    ten_frames().run({.file = folder.file});
    CHECK(stored(folder.file) == expected);
}

}  // namespace
}  // namespace striate::test
