#include "output/response_file.hpp"

#include <striate/data/model_file.hpp>
#include <striate/neuro/error.hpp>

#include <fmt/ranges.h>
#include <hdf5_hl.h>
#include <highfive/H5File.hpp>

#include <algorithm>
#include <cerrno>

#include "hdf5_lock.hpp"
#include "model/toml_value.hpp"

namespace striate::data {
namespace {

using hdf5::checked;
using hdf5::Handle;
using hdf5::set_attribute;

constexpr const char* format_name = "striate-responses";

/// The program's flags that, with the model and the input, give the same file again.
neuro::Options flags_of(const SimulationPlan& plan, const SimulationOptions& options) {
    neuro::Options flags;
    const auto add = [&](const char* name, const auto& optional) {
        if (optional) flags.emplace_back(name, *optional);
    };
    const auto add_text = [&](const char* name, const std::string& text) {
        if (!text.empty()) flags.emplace_back(name, text);
    };
    const auto add_size = [&](const char* name, std::optional<Size> size) {
        if (size) add_text(name, fmt::format("{}x{}", size->width, size->height));
    };
    const InputOptions& input = options.input;
    add("white-level", input.white_level);
    add("max-luminance", input.max_luminance);
    add_text("axes", input.axes);
    add_text("dataset", input.dataset);
    add_size("resize", input.resize);
    add_size("crop", input.crop);
    add("limit", input.limit);
    if (input.skip_unreadable) flags.emplace_back("skip-unreadable", true);
    add("fps", options.frames_per_second);
    flags.emplace_back("trial", options.trial);

    std::vector<std::string> stages;
    for (const RecordedArray& array : plan.arrays)
        if (array.name == "response") stages.push_back(array.stage);
    add_text("record", fmt::format("{}", fmt::join(stages, ",")));
    const neuro::Selection& selection = options.selection;
    add_text("channels", fmt::format("{}", fmt::join(selection.channels, ",")));
    if (selection.pool != 1)
        add_text("pool", selection.pool > 0 ? std::to_string(selection.pool) : "all");
    std::vector<std::string> positions;
    positions.reserve(selection.positions.size());
    for (const auto [x, y] : selection.positions) positions.push_back(fmt::format("{},{}", x, y));
    add_text("positions", fmt::format("{}", fmt::join(positions, ";")));
    if (options.half_precision) flags.emplace_back("half", true);
    if (options.compress) flags.emplace_back("compress", true);
    return flags;
}

void describe_run(hid_t file, const SimulationPlan& plan, const SimulationOptions& options) {
    set_attribute<std::string>(file, "format", format_name);
    set_attribute(file, "format_version", response_format_version);
    set_attribute<std::string>(file, "striate_version", STRIATE_VERSION);
    set_attribute(file, "model", to_toml(plan.model));
    set_attribute(file, "seed", static_cast<Index>(plan.model.seed));
    set_attribute(file, "input", plan.source);
    set_attribute(file, "encoding", plan.input.decoding);
    set_attribute(file, "options", toml_text(flags_of(plan, options)));
    set_attribute<std::string>(file, "device",
                               options.device == neuro::Device::cpu ? "cpu" : "cuda");
}

/// The axes of one stage's group, and the coordinates along them.
class Axes {
public:
    explicit Axes(hid_t group) : group_(group) {}

    /// Makes `dataset` an axis if `axis` is its own name, or else a coordinate along that axis.
    void label(hid_t dataset, const std::string& name, const std::string& unit,
               const std::string& axis) {
        if (!unit.empty()) set_attribute(dataset, "units", unit);
        if (name == axis) {
            checked(H5DSset_scale(dataset, name.c_str()));
            return;
        }
        attach(dataset, {axis});
        coordinates_.emplace_back(name, axis);
    }

    template <class T>
    void add(const std::string& name, const std::string& unit, const std::vector<T>& values,
             const std::string& axis) {
        label(hdf5::create_vector<T>(group_, name, values), name, unit, axis);
    }

    void attach(hid_t dataset, const std::vector<std::string>& axes) const {
        for (unsigned i = 0; i < axes.size(); ++i) {
            checked(H5DSattach_scale(dataset,
                                     Handle(H5Dopen2(group_, axes[i].c_str(), H5P_DEFAULT)), i));
            checked(H5DSset_label(dataset, i, axes[i].c_str()));
        }
    }

    /// The names of the coordinates along these axes, as the CF conventions list them.
    [[nodiscard]] std::string coordinates(const std::vector<std::string>& axes) const {
        std::vector<std::string> names;
        for (const auto& [name, axis] : coordinates_)
            if (std::ranges::count(axes, axis) > 0) names.push_back(name);
        return fmt::format("{}", fmt::join(names, " "));
    }

private:
    hid_t group_;
    std::vector<std::pair<std::string, std::string>> coordinates_;
};

void add_channels(Axes& axes, const std::string& axis, const neuro::SelectedLayout& selected) {
    axes.add(axis, "1", selected.channels, axis);
    axes.add(axis + "_name", "", selected.layout.channels, axis);
}

void add_space(Axes& axes, const neuro::SelectedLayout& selected) {
    std::vector<double> x;
    std::vector<double> y;
    if (selected.positions.empty()) {
        const neuro::Grid& grid = selected.layout.grid;
        for (Index column = 0; column < grid.size.width; ++column) x.push_back(grid.x(column));
        for (Index row = 0; row < grid.size.height; ++row) y.push_back(grid.y(row));
        axes.add("y", "deg", y, "y");
        axes.add("x", "deg", x, "x");
        return;
    }
    std::vector<Index> numbers;
    for (const neuro::Point& position : selected.positions) {
        numbers.push_back(std::ssize(numbers));
        x.push_back(position.x);
        y.push_back(position.y);
    }
    axes.add("position", "1", numbers, "position");
    axes.add("y", "deg", y, "position");
    axes.add("x", "deg", x, "position");
}

Handle create_file(const std::filesystem::path& path) {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    // Nobody else knows this file's name yet, and many cluster file systems cannot lock.
    checked(H5Pset_file_locking(access, false, true));
    // Data sets must have nothing left to write when they close; see create_chunked().
    checked(H5Pset_sieve_buf_size(access, 0));
    // Left to adapt, the cache of metadata would grow with the frames.
    H5AC_cache_config_t cache{};
    cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    checked(H5Pget_mdc_config(access, &cache));
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = 1 << 17;
    checked(H5Pset_mdc_config(access, &cache));
    return Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

}  // namespace

ResponseFile::ResponseFile(const std::filesystem::path& path, const SimulationPlan& plan,
                           const SimulationOptions& options, const FrameTable& columns)
    : held_rows_(columns) {
    const auto lock = lock_hdf5();
    errno = 0;
    file_ = create_file(path);
    describe_run(file_, plan, options);
    for (auto first = plan.arrays.begin(); first != plan.arrays.end();) {
        const auto last = std::find_if(first, plan.arrays.end(), [&](const RecordedArray& array) {
            return array.stage != first->stage;
        });
        add_stage(plan, {first, last}, columns, options.compress);
        first = last;
    }
}

void ResponseFile::add_stage(const SimulationPlan& plan, std::span<const RecordedArray> arrays,
                             const FrameTable& columns, bool compress) {
    const RecordedArray& response = arrays.front();
    const neuro::Layout& layout = response.selected.layout;
    const neuro::Pathway& pathway = plan.model.pathway;
    const Handle group(
        H5Gcreate2(file_, response.stage.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    set_attribute(group, "kind",
                  std::string(pathway.nodes()[pathway.index_of(response.stage)].stage.kind()));
    set_attribute(group, "pixels_per_degree", layout.grid.pixels_per_degree);
    set_attribute(group, "border_reach", layout.reach);

    Axes axes(group);
    const auto frames = static_cast<hsize_t>(plan.input.frames);
    for (const FrameColumn& column : columns) {
        const Handle type = std::visit(
            []<class T>(const std::vector<T>&) { return hdf5::type_of<T>(); }, column.values);
        columns_.push_back(hdf5::create_chunked(group, column.name, type, {frames},
                                                {std::min<hsize_t>(frames, 1024)}));
        axes.label(columns_.back(), column.name, column.unit, "frame");
    }
    add_channels(axes, "channel", response.selected);
    for (const neuro::ChannelProperty& property : layout.properties)
        axes.add(property.name, property.unit, property.values, "channel");
    add_space(axes, response.selected);
    // A stage's other outputs have a map for each of its input's channels.
    if (arrays.size() > 1 && arrays[1].selected.channels.size() > 1)
        add_channels(axes, "source", arrays[1].selected);

    for (const RecordedArray& array : arrays) {
        const neuro::Layout& own = array.selected.layout;
        ChunkWriter::Format format{
            {plan.input.frames, own.channel_count(), own.grid.size.height, own.grid.size.width},
            {},
            plan.batch,
            array.half_precision,
            compress,
            &array != &response};
        std::vector<std::string> names;
        const auto add_axis = [&](int axis, const char* name) {
            format.axes.push_back(axis);
            names.emplace_back(name);
        };
        add_axis(0, "frame");
        if (&array == &response || own.channel_count() > 1)
            add_axis(1, &array == &response ? "channel" : "source");
        if (array.selected.positions.empty()) add_axis(2, "y");
        add_axis(3, array.selected.positions.empty() ? "x" : "position");

        const hid_t dataset =
            arrays_.emplace_back(group, array.stage, array.name, format).dataset();
        axes.attach(dataset, names);
        set_attribute(dataset, "units", own.unit.name());
        if (const std::string listed = axes.coordinates(names); !listed.empty())
            set_attribute(dataset, "coordinates", listed);
    }
}

void ResponseFile::append(std::span<const neuro::Field> arrays, const FrameTable& table,
                          neuro::Context& workers) {
    errno = 0;
    const Index frames = arrays.front().frames();
    for (std::size_t i = 0; i < arrays.size(); ++i)
        arrays_[i].write(arrays[i].data(), frames_, frames, workers);
    frames_ += frames;
    for (std::size_t i = 0; i < table.size(); ++i)
        std::visit(
            [&]<class Values>(Values& held) {
                const auto& added = std::get<Values>(table[i].values);
                held.insert(held.end(), added.begin(), added.end());
            },
            held_rows_[i].values);
    // A write costs HDF5 more than a batch of small frames costs the model.
    if (frames_ - written_rows_ >= 256) write_rows();
}

void ResponseFile::write_rows() {
    const auto lock = lock_hdf5();
    for (std::size_t i = 0; i < held_rows_.size(); ++i)
        std::visit(
            [&]<class T>(std::vector<T>& values) {
                for (std::size_t copy = i; copy < columns_.size(); copy += held_rows_.size())
                    hdf5::write_range<T>(columns_[copy], written_rows_, values);
                values.clear();
            },
            held_rows_[i].values);
    written_rows_ = frames_;
}

void ResponseFile::close() {
    const auto lock = lock_hdf5();
    errno = 0;
    if (written_rows_ < frames_) write_rows();
    const auto finish = [&](Handle& dataset) {
        hdf5::set_length(dataset, frames_);  // shorter, if unreadable files were skipped
        dataset.close();
    };
    for (ChunkWriter& array : arrays_) finish(array.dataset());
    for (Handle& column : columns_) finish(column);
    file_.close();
}

std::string stored_model(const std::filesystem::path& path) {
    const auto lock = lock_hdf5();
    try {
        const HighFive::File file(path.string());
        if (!file.hasAttribute("format") ||
            file.getAttribute("format").read<std::string>() != format_name)
            fail("this HDF5 file was not written by Striate, so it holds no model");
        return file.getAttribute("model").read<std::string>();
    } catch (const HighFive::Exception& error) {
        fail("cannot read its model: {}", error.what());
    }
}

}  // namespace striate::data
