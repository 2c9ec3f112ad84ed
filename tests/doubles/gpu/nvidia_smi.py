"""nvidia-smi: its banner, and the queries of the wizard and of GPUtil."""

import argparse
import os
import sys

# The first driver that knows the field compute_cap.
CAPABILITY_SINCE = 495


def main():
    parser = argparse.ArgumentParser(prog="nvidia-smi")
    parser.add_argument("--query-gpu")
    parser.add_argument("--format", default="csv")
    arguments = parser.parse_args()
    name, driver, mib = (os.environ[f"STAND_IN_GPU_{key}"] for key in ("NAME", "DRIVER", "MIB"))

    if not arguments.query_gpu:
        major, minor = divmod(int(os.environ["STAND_IN_GPU_CUDA"]) // 10, 100)
        print(f"| NVIDIA-SMI {driver}   Driver Version: {driver}   CUDA Version: {major}.{minor} |")
        print(f"|   0  {name}   Off | 00000000:01:00.0  Off |")
        return 0

    fields = arguments.query_gpu.split(",")
    if "compute_cap" in fields and int(driver.split(".")[0]) < CAPABILITY_SINCE:
        print('Field "compute_cap" is not a valid field to query.')
        return 2
    unit = "" if "nounits" in arguments.format else " MiB"
    values = {
        "index": "0",
        "name": name,
        "driver_version": driver,
        "compute_cap": str(int(os.environ["STAND_IN_GPU_CAPABILITY"]) / 10),
        "memory.total": mib + unit,
        "memory.free": mib + unit,
        "memory.used": "0" + unit,
    }
    if "noheader" not in arguments.format:
        print(*fields, sep=", ")
    print(*(values.get(field, "[N/A]") for field in fields), sep=", ")
    return 0


if __name__ == "__main__":
    sys.exit(main())
