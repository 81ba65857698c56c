#include "tests/support/cli_fixture.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("train, then eval, predict and info on the result") {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  fixture.run_successfully(
      "train --model mask-rcnn --data shapes.json --steps 3 --out run --set "
      "detect.max_detections=5" +
      kTinyOptions);
  std::ifstream metrics(fixture / "run/metrics.jsonl");
  std::vector<Json> metric_rows;
  for (std::string line; std::getline(metrics, line);) metric_rows.push_back(Json::parse(line));
  for (const char* key : {"step", "loss", "loss_mask", "lr", "step_seconds", "positives"})
    CHECK(metric_rows.at(0).contains(key));
  CHECK(metric_rows.back().contains("segm"));

  // The configuration alone repeats the run.
  fixture.run_successfully("train --config run/config.json --out again");
  CHECK((read_file(fixture / "run/last.safetensors") ==
         read_file(fixture / "again/last.safetensors")));

  fixture.write("images/empty.jpg", "");
  const std::string original_image = read_file(fixture / "images/1.png");
  const CommandResult prediction =
      fixture.run("predict run/best.safetensors images --out images --min-score 0");
  CHECK(prediction.status == 1);
  CHECK(prediction.err.contains("empty.jpg"));
  CHECK((read_file(fixture / "images/1.png") == original_image));
  CHECK(read_image_size(fixture / "images/1.pred.jpg") == ImageSize{64, 64});
  CHECK(fixture.read_json("images/predictions.json").at(0)["category_id"] == 7);

  // After three steps the model detects no real object, so both evaluations would give 0. Every
  // third prediction therefore becomes ground truth, and the others are false positives.
  Json ground_truth = fixture.read_json("shapes.json");
  ground_truth["annotations"].clear();
  const Json predictions = fixture.read_json("images/predictions.json");
  for (size_t i = 0; i < predictions.size(); i += 3) {
    Json annotation = predictions[i];
    annotation["image_id"] = std::stoi(Path(annotation["file_name"].get<std::string>()).stem());
    ground_truth["annotations"].push_back(annotation);
  }
  fixture.write("ground_truth.json", ground_truth.dump());
  const Json from_model =
      Json::parse(fixture
                      .run_successfully("eval run/best.safetensors --data ground_truth.json --json "
                                        "--set data.eval_split=train")
                      .out);
  const Json from_file = Json::parse(
      fixture
          .run_successfully(
              "eval --predictions images/predictions.json --data ground_truth.json --json")
          .out);
  CHECK(from_model["segm"]["ar100"] > 0.1);
  CHECK(from_model["bbox"]["ap"] > 0.1);
  CHECK(from_model["bbox"]["ap"] < 0.9);
  CHECK(from_model["segm"]["ar100"] == from_file["segm"]["ar100"]);
  CHECK(from_model["bbox"]["ap"].get<double>() ==
        doctest::Approx(from_file["bbox"]["ap"].get<double>()));
  CHECK(fixture.run_successfully("info run/best.safetensors").out.contains("backbone.width=0.25"));
}

TEST_CASE("a grasp model cross-validates, selects its streams and predicts from depth files") {
  const CliFixture fixture;
  fixture.write_cornell();
  const CommandResult training = fixture.run_successfully(
      "train --model grasp --data cornell --folds 3 --steps 2 --out run" + kTinyOptions);
  CHECK(training.out.contains("Mean of 3 folds, split by object"));
  CHECK(training.err.contains("training on 4 images, validating on 2"));
  CHECK(training.err.contains("Streams: "));
  CHECK(fixture.read_json("run/folds.json")["folds"].size() == 3);
  std::filesystem::remove_all(fixture / "run/fold-3");
  CHECK(fixture.run_successfully("train --resume run").out == training.out);

  // The samples are cropped as in training: the grasps span 6 of 8 pixels, plus a 5 % margin.
  const std::string show = "data show cornell --model grasp --no-augment --count 1 --out ";
  fixture.run_successfully(show + "default");
  fixture.run_successfully(show + "explicit --set input.crop=0.79");
  fixture.run_successfully(show + "uncropped --set input.crop=0");
  const auto read_first_sample = [&](const char* directory) {
    return read_file(list_images(fixture / directory).at(0));
  };
  CHECK((read_first_sample("default") == read_first_sample("explicit") &&
         read_first_sample("default") != read_first_sample("uncropped")));

  const std::string predict = "predict run/fold-1/last.safetensors --out predicted ";
  CHECK(fixture.run_successfully(predict + "cornell").out.contains("Images: 6;"));
  CHECK(fixture.read_json("predicted/predictions.json").at(0).contains("angle"));
  fixture.write("lone.png", read_file(fixture / "cornell/pcd0100r.png"));
  fixture.check_fails(predict + "lone.png", 1, "--depth");
  fixture.write("camera.json", R"({"fx": 100, "fy": 100, "cx": 4, "cy": 4, "depth_unit": 0.001})");
  fixture.run_successfully(predict + "lone.png --depth cornell/pcd0100d.png --camera camera.json");
  CHECK(
      fixture.read_json("predicted/predictions.json").at(0)["pose"]["position"][2].get<double>() ==
      doctest::Approx(0.512));
}

TEST_CASE("Ctrl-C and SIGTERM save, and --resume continues, also after the dataset has moved") {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  const std::string train =
      "train --model faster-rcnn --data shapes.json --steps 30" + kTinyOptions;
  CHECK(fixture.run_successfully(train + "--out uninterrupted").err.contains("(format: coco)"));
  for (const int signal : {SIGINT, SIGTERM}) {
    const Index row_count = fixture.count_metric_rows("run");
    Process process = fixture.start(row_count == 0 ? train + "--out run" : "train --resume run");
    REQUIRE(process.wait_until([&] { return fixture.count_metric_rows("run") > row_count; }));
    process.signal(signal);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    process.signal(signal);  // As `timeout` does.
    const CommandResult stopped = fixture.wait_for(process);
    CHECK(stopped.status == 1);
    CHECK(stopped.err.contains("falconet train --resume run"));
  }
  fixture.check_fails(train + "--out run", 1, "or give --resume");
  fixture.check_fails("train --resume run --lr 0.1", 2, "keeps its settings");

  create_folder(fixture / "moved");
  for (const char* name : {"images", "shapes.json"})
    std::filesystem::rename(fixture / name, fixture / "moved" / name);
  fixture.check_fails("train --resume run", 1, "give its new path with --data");
  const std::string resume = "train --resume run --data moved/shapes.json";
  const std::string image = read_file(fixture / "moved/images/1.png");
  fixture.write("moved/images/1.png", read_file(fixture / "moved/images/2.png"));
  fixture.check_fails(resume, 1, "images/1.png or its labels differ");
  fixture.write("moved/images/1.png", image);
  fixture.run_successfully(resume);
  CHECK(fixture.are_files_equal("run/last.safetensors", "uninterrupted/last.safetensors"));
  CHECK(fixture.run_successfully("train --resume run").err.contains("This run ended at step 30."));
}

TEST_CASE("data check, show and convert") {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  fixture.write("images/1.png", "");
  const Json before = Json::parse(fixture.run("data check shapes.json --json").out);
  CHECK((before["format"] == "coco" && before["images"] == 5));
  CHECK(before["problems"].dump().contains("1.png"));

  fixture.run_successfully("data show shapes.json --model yolo --count 3 --out shown");
  CHECK(std::distance(std::filesystem::directory_iterator(fixture / "shown"), {}) == 3);

  CHECK(fixture.run_successfully("data show shapes.json --format coco --out plain")
            .out.contains("samples: 5;"));

  // A model takes its defaults from the data, as in training.
  Json boxes = fixture.read_json("shapes.json");
  for (Json& annotation : boxes["annotations"]) {
    annotation.erase("segmentation");
    annotation["bbox"] = {5, 5, 20, 20};
  }
  fixture.write("boxes.json", boxes.dump());
  fixture.run_successfully("data check boxes.json --model pointset");
  fixture.run_successfully("data check boxes.json --model pointset --labels-only");
  fixture.check_fails("data check boxes.json --model mask-rcnn", 1, "needs masks");

  // Typical annotation errors.
  boxes["annotations"].back() = fixture.read_json("shapes.json")["annotations"].back();
  boxes["categories"].push_back({{"id", 8}, {"name", "Shape"}});
  fixture.write("issues.json", boxes.dump());
  const std::string issues =
      fixture.run_successfully("data check issues.json --model mask-rcnn").out;
  CHECK(issues.contains("have a box but no mask"));
  CHECK(issues.contains(R"("shape" and "Shape" differ only in case)"));
  CHECK_FALSE(
      fixture.run_successfully("data check issues.json --model yolo").out.contains("no mask"));

  fixture.run_successfully("data convert shapes.json --to coco --out copy.json");
  CHECK(Json::parse(fixture.run("data check copy.json --json").out)["objects"] ==
        before["objects"]);
  fixture.check_fails("data convert shapes.json --to coco --out shapes.json", 1, "shapes.json");
}

TEST_CASE("usage errors suggest the correct option") {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  const CommandResult training = fixture.run_successfully(
      "train --model yolo --data shapes.json --steps 2 --out run" + kTinyOptions);
  CHECK(training.err.contains("--weights run/last.safetensors"));
  const std::string eval = "eval run/last.safetensors --data shapes.json";
  CHECK(fixture.run_successfully(eval + " --set data.eval_split=val")
            .err.contains("Images scored: 1"));

  fixture.check_fails("predict run images --out p", 1, "run/best.safetensors");
  fixture.check_fails("predict run/last.safetensors images --out p.jpg", 2,
                      "--out must be a directory");
  fixture.check_fails("data check images/", 1, "found no annotations");
  fixture.write("labels/1.txt", "0 0.5 0.5 0.2 0.2\n");
  fixture.check_fails("data check labels", 1, "pass a directory that contains both");
  fixture.check_fails("check shapes.json", 2, "did you mean data check?");
  fixture.run_successfully("data check --data shapes.json");
  fixture.write("images/7.webp", "RIFF");
  CHECK(fixture.run("predict run/last.safetensors images --out predicted")
            .err.contains("7.webp: the file is truncated at 4 bytes"));
  fixture.write("images/8.heic", "ftyp");
  CHECK(fixture.run_successfully("data check .").out.contains("8.heic: cannot be read"));
  fixture.write("one/a.png", read_file(list_images(fixture / "images").at(0)));
  fixture.write("one/range.tiff", "II");
  CHECK(fixture.run("predict run/last.safetensors one --out predicted")
            .err.contains("range.tiff: the TIFF is corrupt"));
  CHECK_FALSE(fixture
                  .run_successfully(
                      "predict run/last.safetensors one --depth one/range.tiff --out predicted")
                  .err.contains("range.tiff"));
  CHECK(read_file(fixture / "run/report.html").contains("the default for this dataset is"));
  CHECK(fixture.run_successfully("train --help")
            .out.contains("boxes: faster-rcnn, yolo, pointset\n  masks: mask-rcnn, pointset\n"));
  fixture.check_fails("predict run/checkpoint.safetensors images --out p", 1, "best.safetensors");
  fixture.check_fails("predict images/1.png run/last.safetensors --out p", 1, "comes first");
  fixture.check_fails("train --resume run --time 5min", 2, "train.seconds cannot be given");
  fixture.check_fails("train --model yolo --epoch 1", 2, "--epoch 1; did you mean --epochs?");
  fixture.check_fails("train --batch_size=2", 2, "did you mean --batch-size?");
  fixture.check_fails("trian --model yolo", 2, "did you mean train?");
  fixture.check_fails("data chek shapes.json", 2, "did you mean check?");
  fixture.check_fails("predict run/last.safetensors images --output p", 2, "did you mean --out?");
  fixture.check_fails("train --zzz", 2, "--zzz; see --help");
  fixture.check_fails("data check shapes.json --format voc", 1, "the detected format is coco");
  const CommandResult mismatch = fixture.run("train --model grasp --data shapes.json --out other");
  CHECK((mismatch.status == 1 && !mismatch.err.contains("Training")));
  fixture.check_fails("train --data shapes.json --out other", 2, "give --model");
  for (const std::string key : {"lr", "train.learning_rate"})
    fixture.check_fails("info --model yolo --set " + key + "=1", 2, "did you mean train.lr?");
  CHECK(fixture.run_successfully("help").out.contains("gradcheck"));
  CHECK_FALSE(fixture.run_successfully("train --help").out.contains("Excludes"));
}

TEST_CASE("training completes with batch size 1, a 1 x 1 feature map and no detections") {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  fixture.run_successfully(
      "train --model yolo --data shapes.json --epochs 2 --weights none --image-size 32 "
      "--batch-size 1 --set detect.min_score=1 --set backbone.width=0.25 --out run");
  CHECK(Json::parse(fixture.run_successfully("eval run/best.safetensors --data shapes.json --json")
                        .out)["bbox"]["ap"] == 0);
  fixture.run_successfully("predict run/best.safetensors images --no-pictures --out predicted");
  CHECK(fixture.read_json("predicted/predictions.json") == Json::array());
}

TEST_CASE("the demo needs no download, and prints the directory of its visualizations") {
  const CliFixture fixture;
  const CommandResult demo = fixture.run_successfully(
      "demo --model grasp --steps 1 --set input.size=32 --set backbone.width=0.25");
  CHECK(demo.out.contains("Visualizations: runs/demo/pictures"));
  CHECK(list_images(fixture / "runs/demo/pictures").size() == 16);
}

TEST_CASE("invalid input gives one error message and a nonzero exit status") {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  fixture.write("broken.json", "{\"images\": [");
  fixture.write("corrupt.safetensors", "not a model at all");
  const std::string train = "train --model faster-rcnn --out run ";
  fixture.check_fails(train + "--data missing.json", 1, "missing.json");
  fixture.check_fails(train + "--data broken.json", 1, "broken.json");
  fixture.check_fails(train + "--data shapes.json --config broken.json", 1,
                      "broken.json: malformed JSON");
  fixture.check_fails(train + "--data shapes.json", 1, "--weights none");
  fixture.check_fails(train + "--data shapes.json --weights corrupt.safetensors", 1,
                      "corrupt.safetensors");
  fixture.check_fails("predict corrupt.safetensors images --out run", 1,
                      "corrupt.safetensors: not a valid");
  fixture.check_fails("eval --predictions broken.json --data shapes.json", 1, "broken.json");
  fixture.check_fails("info missing.safetensors", 1, "missing.safetensors");
  fixture.check_fails(train + "--data shapes.json --colour", 2, "--colour");
  fixture.check_fails(train + "--data shapes.json --set train.lrate=1", 2,
                      "did you mean train.lr?");
  fixture.check_fails(train + "--data shapes.json --time soon", 2, "--time");
  fixture.check_fails(train + "--data shapes.json --time 1m --steps 3", 2, "--time");
  fixture.check_fails(train + "--data shapes.json --batch-size 0", 2, "train.batch_size");
  fixture.check_fails("train --model resnet --data shapes.json --out run", 2,
                      "one of faster-rcnn, mask-rcnn");
  fixture.check_fails("gradcheck nonsense", 2, "nonsense");
  CHECK_FALSE(std::filesystem::exists(fixture / "run"));
  CHECK(fixture.run("").status == 2);
  CHECK(fixture.run_successfully("train --help").out.contains("--time"));
  CHECK(Json::parse(fixture.run_successfully("gradcheck giou --json").out).at(0)["passed"] == true);
}

}  // namespace
}  // namespace falconet
