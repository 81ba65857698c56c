"""Compares deformable convolution and its four gradients with torchvision's."""

import sys

from checks import Checks
from driver_client import Channel, build_driver
from sections.op_cases import SIZES, ShapeSampler, make_deform_conv2d_case
from sections.ops import TOLERANCE, compare_op


def main() -> int:
    build_driver()
    checks = Checks()
    with Channel("ops") as channel:
        for size in SIZES:
            case = make_deform_conv2d_case(ShapeSampler(size, seed=size))
            _, error = compare_op("deform_conv2d", case, channel)
            channel.end_benchmark()
            checks.check_error(f"Output and gradients, {case.format_shape()}", error, TOLERANCE)
    return checks.exit_status


if __name__ == "__main__":
    sys.exit(main())
