#include "falconet/data/io/image_header.h"

#include <libexif/exif-data.h>

#include <memory>
#include <new>
#include <string>

#include "falconet/core/base/error.h"
#include "falconet/data/io/jpeg.h"
#include "falconet/data/io/png_bmp.h"
#include "falconet/data/io/tiff.h"
#include "falconet/data/io/webp.h"

namespace falconet {

Orientation Orientation::from_code(int code) {
  if (code > 8) return {};
  return {.flip_x = code == 2 || code == 3 || code == 7 || code == 8,
          .flip_y = code == 3 || code == 4 || code == 6 || code == 7,
          .transpose = code >= 5};
}

Orientation Orientation::from_exif(std::string_view exif) {
  if (exif.empty()) return {};
  const std::string segment =
      std::string(exif.starts_with(kExifSignature) ? "" : kExifSignature).append(exif);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(segment.data()),
                              segment.size()),
      &exif_data_unref);
  if (!data) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return {};
  return from_code(exif_get_short(entry->data, exif_data_get_byte_order(data.get())));
}

ImageHeader parse_image_header(std::string_view bytes) {
  require(!bytes.empty(), "the file is empty");
  if (bytes.starts_with("\xFF\xD8")) return parse_jpeg_header(bytes);
  if (bytes.starts_with("\x89PNG")) return parse_png_header(bytes);
  if (bytes.starts_with("BM")) return parse_bmp_header(bytes);
  if (bytes.starts_with("II") || bytes.starts_with("MM")) return parse_tiff_header(bytes);
  if (bytes.starts_with("RIFF")) return parse_webp_header(bytes);
  fail("not a JPEG, PNG, TIFF, WebP or BMP image");
}

void require_not_truncated(bool is_complete, std::string_view bytes) {
  require(is_complete, "the file is truncated at {} bytes", bytes.size());
}

}  // namespace falconet
