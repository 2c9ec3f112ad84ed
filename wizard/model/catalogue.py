"""The packages that the wizard knows, read from data/downloads."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from wizard.base import paths
from wizard.data import FOLDER, table
from wizard.model.packages import Kind, Licence, Package, Pin

PINS_FILE = FOLDER / "downloads/pins.json"
BAZEL_RELEASES = "https://github.com/bazelbuild/bazel/releases/download"


def rows() -> dict[str, dict[str, Any]]:
    """What the maintainers ask for, by package."""
    return {**table("downloads/runtimes"), **table("downloads/tools")}


@cache
def all_packages() -> Mapping[str, Package]:
    measured = json.loads(PINS_FILE.read_text(encoding="utf-8"))
    packages = [package_of(name, row) for name, row in rows().items()] + _recorded_bazels()
    pinned = {package.id: _with_pins(package, measured.get(package.id)) for package in packages}
    for name, row in rows().items():
        if "files_of" in row:
            pinned[name] = replace(pinned[name], pins=pinned[row["files_of"]].pins)
    return pinned


def package(name: str) -> Package:
    return all_packages()[name]


def packages_of(kind: Kind, system: str) -> list[Package]:
    """The newest first."""
    found = (p for p in all_packages().values() if p.kind == kind and p.system in (system, ""))
    return sorted(found, key=lambda each: each.number, reverse=True)


def pins_named(file: str) -> list[Pin]:
    return [pin for each in all_packages().values() for pin in each.pins if pin.file == file]


def licence(name: str) -> Licence:
    return Licence(name, **table("downloads/licences").get(name, {"name": name}))


def licences_of(pins: Iterable[Pin]) -> tuple[Licence, ...]:
    """Those that need consent come first."""
    found = map(licence, dict.fromkeys(pin.licence for pin in pins))
    return tuple(sorted(found, key=lambda each: not each.needs_consent))


def package_of(name: str, row: Mapping[str, Any]) -> Package:
    """Its only pins are those that the row cites from public records."""
    return Package(
        id=name,
        title=row["title"],
        kind=row["kind"],
        version=row["version"],
        system=row.get("system", ""),
        pins=tuple(pin for group in row.get("recorded", ()) for pin in _recorded_pins(group)),
        method=row.get("method", "unpack"),
        take={
            pattern: (folders,) if isinstance(folders, str) else tuple(folders)
            for pattern, folders in row.get("take", {}).items()
        },
        skip=tuple(row.get("skip", ())),
        write=row.get("write", {}),
        folder_name=row.get("folder", ""),
        home_within=row.get("home", ""),
    )


def bazel_release(
    version: str, system: str, file: str, sha256: str = "", record: str = ""
) -> Package:
    """An official release: the program itself, or a zip that holds it."""
    location = f"{BAZEL_RELEASES}/{version}/{file}"
    pin = Pin("bazel", version, file, "url", location, sha256, licence="Apache-2.0", record=record)
    release = Package(
        id=f"bazel-{version}-{system}",
        title=f"Bazel {version}",
        kind="bazel",
        version=version,
        system=system,
        pins=(pin,),
        folder_name=f"bazel-{version}",
    )
    if paths.name(file).endswith(".zip"):
        return replace(release, take={"bazel.exe": ("",)})
    return replace(release, method="keep", program="bazel.exe" if system == "windows" else "bazel")


def _recorded_pins(name: str) -> list[Pin]:
    group = table("downloads/recorded")[name]
    shared = {"origin": "url", "licence": group["licence"], "record": group["record"]}
    return [Pin(**{"file": paths.name(row["location"]), **shared, **row}) for row in group["files"]]


def _recorded_bazels() -> list[Package]:
    listed = table("downloads/bazel")
    return [
        bazel_release(
            version,
            system,
            f"bazel-{version}-{system}-x86_64{row.get('suffix', '')}",
            row["sha256"],
            listed["records"][row["record"]].format(commit=row.get("commit", "")),
        )
        for system in ("linux", "windows")
        for version, row in listed[system].items()
    ]


def _with_pins(package: Package, measured: list[dict[str, Any]] | None) -> Package:
    return replace(package, pins=tuple(Pin(**pin) for pin in measured)) if measured else package
