"""The documented commands that the check cannot run. All other code blocks must run."""

# Maps a regex, which is searched for in a command or a Python block, to the reason.
NOT_RUN = {
    r"^python3? bench/": "a long measurement, most with PyTorch; its script and options must exist",
    r"^mpirun ": "needs several machines; its falconet command is run as one process",
    r"^micromamba |^python -m pip ": "needs the network",
    r"^cmake .*build-clang": "a second full build, with packages from the network",
    r"import onnxruntime|from torchvision": "needs those packages; compiled, and run with --python",
}
