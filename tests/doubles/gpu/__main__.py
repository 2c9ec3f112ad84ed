"""Runs one command on the stand-in GPU, and then says what it loaded and launched there."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter

from tests.doubles.gpu import CARDS, DRIVERS, StandInGpu


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.doubles.gpu", description=__doc__)
    parser.add_argument("--card", choices=CARDS, default="RTX 3060")
    parser.add_argument("--driver", choices=DRIVERS, default=560, type=int)
    parser.add_argument("--kernels", action="store_true", help="name each kernel")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("a command is needed")

    with tempfile.TemporaryDirectory() as folder:
        gpu = StandInGpu(folder, arguments.card, arguments.driver)
        done = subprocess.run(arguments.command, env=gpu.environment())
        record = gpu.take_record()

    events = [
        f"refused with error {error}: {kind} {target} {reason}"
        if error
        else f"loaded {kind} {target}"
        for error, kind, target, reason in record.modules
    ]
    events += [
        f"launched {kernel if arguments.kernels else 'a kernel'} through the {api} API"
        for api, kernel in record.launches
    ]
    events += [f"called {name}" for name in record.calls]
    for event, count in Counter(events).items():
        print(f"stand-in GPU: {count:5} x {event}", file=sys.stderr)
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
