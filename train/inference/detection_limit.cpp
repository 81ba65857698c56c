#include "falconet/train/inference/detection_limit.h"

#include "falconet/models/preset.h"

namespace falconet {

Detector with_detection_limit(const Detector& detector, int max_detections) {
  SettingTexts settings = merge_settings(
      raise_detection_limits(detector.settings(), max_detections), detector.settings().get_texts());
  settings["detect.max_detections"] = std::to_string(max_detections);
  Detector copy(settings, detector.categories());
  copy.model().load_state(detector.model().state());
  copy.set_shown_score(detector.shown_score());
  return copy;
}

}  // namespace falconet
