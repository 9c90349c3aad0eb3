#include <png.h>

#include <algorithm>
#include <new>

#include "input/image/error_trap.hpp"
#include "input/image/exif.hpp"
#include "input/image/image.hpp"

namespace striate::data {
namespace {

class PngReader {
public:
    explicit PngReader(const File& file) {
        png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, &trap_, on_error,
                                      [](png_structp, png_const_charp) {});
        info_ = png_create_info_struct(png_);
        if (info_ == nullptr) throw std::bad_alloc();
        png_set_read_fn(png_, file.stream(), on_read);
    }
    PngReader(const PngReader&) = delete;
    PngReader& operator=(const PngReader&) = delete;
    ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

    Layout read_header() {
        trap_.run([&] {
            // Text and colour profiles would only cost time.
            png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
            png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_ALWAYS,
                                        reinterpret_cast<png_const_bytep>("acTL\0eXIf"), 2);
            png_read_info(png_, info_);
        });
        if (kept_chunk("acTL") != nullptr)
            fail("animated PNG cannot be read; save its frames as a folder or a multi-page TIFF");

        const bool transparent = (png_get_color_type(png_, info_) & PNG_COLOR_MASK_ALPHA) != 0 ||
                                 png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
        const Layout layout{
            .type = {.bits = std::max<int>(png_get_bit_depth(png_, info_), 8)},
            .channels = is_grey() ? 1 : 3,
            .size = {png_get_image_height(png_, info_), png_get_image_width(png_, info_)},
            .alpha = transparent ? Alpha::straight : Alpha::none};
        layout.validate();
        return layout;
    }

    [[nodiscard]] Index row_bytes() const {
        return static_cast<Index>(png_get_rowbytes(png_, info_));
    }

    [[nodiscard]] Orientation orientation() const {
        const auto* exif = kept_chunk("eXIf");
        if (exif == nullptr) return {};
        return exif_orientation(
            std::string(exif_prefix).append(exif->data, exif->data + exif->size));
    }

    Pixels read_pixels(const Layout& layout, Scratch& scratch) {
        int passes = 0;
        trap_.run([&] {
            png_set_expand(png_);  // palettes to RGB, tRNS to alpha, and few bits to eight
            if (std::endian::native == std::endian::little) png_set_swap(png_);
            passes = png_set_interlace_handling(png_);
            png_read_update_info(png_, info_);
        });
        const Index stride = row_bytes();
        std::byte* data = scratch.reserve(layout.size.height * stride);
        trap_.run([&] {
            for (int pass = 0; pass < passes; ++pass)
                for (Index y = 0; y < layout.size.height; ++y)
                    png_read_row(png_, reinterpret_cast<png_bytep>(data + y * stride), nullptr);
            png_read_end(png_, nullptr);
        });
        return Pixels::interleaved(layout, data, png_get_channels(png_, info_));
    }

private:
    static void on_error(png_structp png, png_const_charp cause) {
        static_cast<ErrorTrap*>(png_get_error_ptr(png))->spring(cause);
    }

    static void on_read(png_structp png, png_bytep bytes, std::size_t count) {
        if (std::fread(bytes, 1, count, static_cast<std::FILE*>(png_get_io_ptr(png))) != count)
            png_error(png, "the file is truncated");
    }

    [[nodiscard]] const png_unknown_chunk* kept_chunk(std::string_view name) const {
        png_unknown_chunkp chunks = nullptr;
        const int count = png_get_unknown_chunks(png_, info_, &chunks);
        for (const auto& chunk : std::span(chunks, count))
            if (reinterpret_cast<const char*>(chunk.name) == name) return &chunk;
        return nullptr;
    }

    [[nodiscard]] bool is_grey() const {
        const int type = png_get_color_type(png_, info_);
        if (type != PNG_COLOR_TYPE_PALETTE) return (type & PNG_COLOR_MASK_COLOR) == 0;
        png_colorp palette = nullptr;
        int count = 0;
        png_get_PLTE(png_, info_, &palette, &count);
        return std::all_of(palette, palette + count,
                           [](png_color c) { return c.red == c.green && c.green == c.blue; });
    }

    ErrorTrap trap_{"PNG"};
    png_structp png_ = nullptr;
    png_infop info_ = nullptr;
};

}  // namespace

Page scan_png(const File& file) {
    PngReader reader(file);
    const Layout layout = reader.read_header();
    file.require_size(layout.size.height * reader.row_bytes() / best_deflate_ratio);
    return {reader.orientation().upright(layout)};
}

Pixels decode_png(const File& file, Scratch& scratch) {
    PngReader reader(file);
    const Layout layout = reader.read_header();
    return reader.read_pixels(layout, scratch).upright(reader.orientation());
}

}  // namespace striate::data
