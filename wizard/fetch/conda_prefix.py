"""Installs downloaded conda packages as one environment, with no conda on the machine."""

import asyncio
import json
import tempfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from wizard.base.archives import entries
from wizard.base.errors import WizardError
from wizard.fetch.dates import refresh_dates
from wizard.model.packages import Package, Pin

if TYPE_CHECKING:
    from rattler import RepoDataRecord

SUBDIRS = {"linux": "linux-64", "windows": "win-64"}


def install_environment(package: Package, files: Mapping[Pin, Path], prefix: str) -> None:
    # Only the tools of a source build need this large library.
    import rattler

    records = [_record(pin, file) for pin, file in files.items()]
    # The environment's files are hard links into this cache, and outlive it.
    with tempfile.TemporaryDirectory(dir=prefix, ignore_cleanup_errors=True) as cache:
        installing = rattler.install(
            records,
            prefix,
            cache_dir=Path(cache),
            platform=rattler.Subdir(SUBDIRS[package.system]),
            execute_link_scripts=False,
            show_progress=False,
        )
        try:
            asyncio.run(installing)
        except Exception as error:  # Its errors share no base class.
            raise WizardError(f"Could not install {package.title} in {prefix}: {error}") from error
    refresh_dates(prefix)


def _record(pin: Pin, file: Path) -> "RepoDataRecord":
    import rattler

    with closing(entries(file)) as packed:
        description = next(entry for entry in packed if entry.name == "info/index.json")
        index = json.load(description.open())
    record = rattler.PackageRecord(
        index["name"],
        index["version"],
        rattler.BuildString(index["build"]),
        index["build_number"],
        index["subdir"],
        noarch=index.get("noarch"),
        depends=index.get("depends", []),
        sha256=bytes.fromhex(pin.sha256),
    )
    here = file.absolute()
    return rattler.RepoDataRecord(record, pin.file, here.as_uri(), here.parent.as_uri())
