"""What the wizard can download: pinned files, and the folders that are made of them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from wizard.base import paths
from wizard.base.versions import Version, parse_version

Origin = Literal["pypi", "maven", "conda", "url"]
# "unpack" takes entries out of archives, "keep" uses the files as they are, and "conda" installs
# them as a conda environment. "download" makes no folder: the files stay in the downloads folder,
# for a plan that unpacks them straight into its result.
Method = Literal["unpack", "keep", "conda", "download"]
Kind = Literal[
    "bazel",
    "compiler",
    "cuda",
    "cudnn",
    "jars",
    "jdk",
    "maven",
    "msys2",
    "python",
    "runtime",
    "source",
    "support",
    "toolkit",
    "zig",
]

# Written last into a package's folder. It holds the package's `stamp`.
INSTALLED_MARK = ".installed"
# Ends the name of a download that is not finished.
PARTIAL = ".partial"
ARCHIVE_SUFFIXES = (
    *(".zip", ".whl", ".conda", ".tar", ".tar.gz", ".tgz"),
    *(".tar.xz", ".txz", ".tar.bz2", ".tar.zst"),
)


@dataclass(frozen=True)
class Licence:
    id: str
    name: str
    url: str = ""
    # Whether the user must say yes before a file under it is downloaded.
    needs_consent: bool = False


@dataclass(frozen=True)
class Pin:
    """One file, known by its SHA-256."""

    name: str
    version: str
    file: str
    origin: Origin
    # The path within the registry, or the whole address if the origin is "url".
    location: str
    # Empty for a Bazel with no pin, which is checked against the SHA-256 published beside it.
    sha256: str
    # 0 where the public record gives no size.
    bytes: int = 0
    unpacked_bytes: int = 0
    licence: str = ""
    # The public record that the SHA-256 was read from. Empty if it was computed from the file.
    record: str = ""


@dataclass(frozen=True)
class Package:
    """Pinned files that belong together. Most become one folder among the wizard's tools."""

    id: str
    title: str
    kind: Kind
    version: str
    # The system that its programs and libraries are for; empty for any.
    system: str = ""
    pins: tuple[Pin, ...] = ()
    method: Method = "unpack"
    # Patterns of entries, each with the folders that those entries go to. `*` stays within one
    # name, and such a file keeps only its name; what a closing `**` matches keeps its folders.
    # In a folder, `{name}` stands for the pin's name.
    take: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    skip: tuple[str, ...] = ()
    # Small files to add, by name.
    write: Mapping[str, str] = field(default_factory=dict)
    # For a package that is one program: the name to give it.
    program: str = ""
    # The name of its folder, if that is not the id, and where in it the tool's own home lies.
    folder_name: str = ""
    home_within: str = ""

    @property
    def number(self) -> Version:
        return parse_version(self.version)

    @property
    def stamp(self) -> str:
        """Changes whenever the folder's contents would."""
        recipe = ([(pin.file, pin.sha256) for pin in self.pins], self.take, self.skip, self.write)
        # Imported here, since it loads OpenSSL, which most commands never need.
        import hashlib

        return hashlib.sha256(repr(recipe).encode()).hexdigest()

    @property
    def unpacked_bytes(self) -> int:
        """A file that is known only from a public record is taken to grow threefold."""
        return sum(pin.bytes * 3 if pin.record else pin.unpacked_bytes for pin in self.pins)

    @property
    def for_cuda(self) -> int | None:
        """The CUDA major that one of NVIDIA's wheels was built for, as its name tells."""
        found = (re.search(r"-cu(\d+)$", pin.name) for pin in self.pins)
        return next((int(match[1]) for match in found if match), None)

    def folder(self, tools_folder: str) -> str:
        return paths.join(tools_folder, self.folder_name or self.id)

    def home(self, tools_folder: str) -> str:
        return paths.join(self.folder(tools_folder), self.home_within)


@dataclass(frozen=True)
class Fetched:
    """What earlier runs have left in the wizard's folders."""

    stamps: frozenset[str] = frozenset()
    # The ids of the licences that the user is on record as having accepted.
    accepted: frozenset[str] = frozenset()
    # Whether the downloads folder has the pin's file. Asked only of the pins that are wanted, since
    # the answer can take reading the file.
    has_file: Callable[[Pin], bool] = field(default=lambda _: False, compare=False, repr=False)

    def has(self, package: Package) -> bool:
        if package.method == "download":
            return all(map(self.has_file, package.pins))
        return package.stamp in self.stamps
