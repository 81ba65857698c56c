#include <cmath>

#include "falconet/data/formats/yolo/yolo_text.h"
#include "falconet/data/io/limits.h"
#include "target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  constexpr ImageSize kImageSize{32, 24};
  for (const YoloRow& row : parse_yolo_rows(input)) {
    for (const KeypointLayout layout :
         {KeypointLayout{}, KeypointLayout{2, 2}, infer_keypoint_layout(row)}) {
      try {
        const Annotation annotation = convert_yolo_row(row, layout, kImageSize);
        check_invariant(annotation.label >= 0 && annotation.label < kMaxClasses);
        check_invariant(std::isfinite(annotation.box.area()) && annotation.area >= 0);
        check_invariant(annotation.pose.empty() ||
                        std::ssize(annotation.pose) == layout.keypoint_count);
        if (annotation.segmentation) {
          check_invariant(area(to_rle(*annotation.segmentation, kImageSize)) <= 32 * 24);
        }
      } catch (const Error&) {
        continue;  // The YOLO reader also continues after an invalid row.
      }
    }
  }
}
