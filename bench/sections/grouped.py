"""Grouped convolutions, and the ResNeXt network of the grasp model's `paper` preset."""

import torch
from driver_client import Channel
from peer import MEMORY_FORMATS
from tables import print_comparison, print_comparison_header
from timing import Benchmark, Budget, make_benchmark, run_interleaved
from torch import Tensor, nn
from torchvision.models.resnet import Bottleneck, ResNet

from sections import Options
from sections.op_cases import make_conv2d_case
from sections.ops import benchmark_op

GROUPS = 32
# Batch size, image size, channels, stride: ResNeXt's first two stages at 320 pixels, then others.
CONVOLUTIONS = [
    (4, 80, 128, 1),
    (4, 40, 256, 1),
    (4, 80, 256, 2),
    (1, 57, 128, 1),
    (16, 28, 256, 1),
]


class ThreeStreamNetwork(nn.Module):
    """`--model grasp --preset paper`, up to the 20 x 20 x 12 output of the head."""

    def __init__(self) -> None:
        super().__init__()
        backbones = [
            ResNet(Bottleneck, [3, 4, 23, 3], groups=GROUPS, width_per_group=4) for _ in range(3)
        ]
        self.streams = nn.ModuleList(nn.Sequential(*list(b.children())[:7]) for b in backbones)
        layers: list[nn.Module] = []
        for in_channels, out_channels in ((3072, 1024), (1024, 512)):
            layers += [
                nn.Conv2d(in_channels, out_channels, 1, bias=False),
                nn.BatchNorm2d(out_channels),
                nn.ReLU(True),
            ]
        self.head = nn.Sequential(*layers, nn.Conv2d(512, 12, 1))

    def forward(self, images: list[Tensor]) -> Tensor:
        features = [stream(image) for stream, image in zip(self.streams, images, strict=True)]
        return self.head(torch.cat(features, 1))


def make_inference_benchmark(memory_format: torch.memory_format) -> Benchmark:
    model = ThreeStreamNetwork().to(memory_format=memory_format)  # type: ignore[call-overload]
    model.eval()
    images = [torch.randn(1, 3, 320, 320).contiguous(memory_format=memory_format) for _ in range(3)]
    return make_benchmark(torch.inference_mode()(lambda: model(images)))


def run_section(options: Options) -> None:
    print("\n## Grouped convolutions\n")
    print(f"3 x 3 kernels in {GROUPS} groups, forward plus backward, against PyTorch.")
    print_comparison_header(["Input shape", "Channels per group", "Stride"])
    torch.manual_seed(0)
    with Channel("ops") as channel:
        for batch_size, image_size, channels, stride in CONVOLUTIONS:
            x = torch.randn(batch_size, channels, image_size, image_size)
            case = make_conv2d_case(x, channels, 3, stride, GROUPS)
            comparison, _ = benchmark_op("conv2d", case, channel, options.rounds)
            print_comparison([case.format_shape(), channels // GROUPS, stride], comparison, None)

    print("\nInference on one image.")
    print_comparison_header(["Model"])
    with Channel("paper_grasp_detect") as channel:
        peers = {name: make_inference_benchmark(x) for name, x in MEMORY_FORMATS.items()}
        budget = Budget(min_seconds=0, min_calls=2)
        comparison = run_interleaved(channel, peers, budget, options.rounds)
    print_comparison(["`grasp --preset paper`"], comparison, None)
