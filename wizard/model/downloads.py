"""What fetching some packages would cost, for the user to agree to."""

from collections.abc import Iterable
from dataclasses import dataclass

from wizard.model.catalogue import licence, licences_of
from wizard.model.packages import Fetched, Licence, Package, Pin


@dataclass(frozen=True)
class DownloadSummary:
    # Those that are not ready yet, and of their files those that are not here yet.
    packages: tuple[Package, ...] = ()
    pins: tuple[Pin, ...] = ()
    # What the result folder will take.
    result_bytes: int = 0
    # The ids of the licences that the user has accepted before.
    accepted: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.packages)

    @property
    def download_bytes(self) -> int:
        return sum(pin.bytes for pin in self.pins)

    @property
    def tools_bytes(self) -> int:
        return sum(each.unpacked_bytes for each in self.packages if each.method != "download")

    @property
    def disk_bytes(self) -> int:
        """The downloads stay beside what is unpacked from them."""
        return self.download_bytes + self.tools_bytes + self.result_bytes

    @property
    def unsized(self) -> tuple[Pin, ...]:
        """The files that both sizes leave out, since their public record gives none."""
        return tuple(pin for pin in self.pins if not pin.bytes)

    @property
    def licences(self) -> tuple[Licence, ...]:
        return licences_of(self.pins)

    @property
    def to_accept(self) -> tuple[Licence, ...]:
        """The licences that need an explicit yes before anything is downloaded."""
        return tuple(e for e in self.licences if e.needs_consent and e.id not in self.accepted)

    @property
    def accepted_before(self) -> tuple[Licence, ...]:
        return tuple(each for each in self.licences if each.id in self.accepted)

    def as_json(self) -> list[dict[str, object]]:
        return [
            {
                "name": pin.name,
                "version": pin.version,
                "file": pin.file,
                "bytes": pin.bytes,
                "sha256": pin.sha256,
                "license": licence(pin.licence).name,
                "needs_consent": licence(pin.licence).needs_consent,
            }
            for pin in self.pins
        ]


def summarise(packages: Iterable[Package], fetched: Fetched) -> DownloadSummary:
    missing = {package.id: package for package in packages if not fetched.has(package)}
    pins = {pin.file: pin for package in missing.values() for pin in package.pins}
    absent = (pin for pin in pins.values() if not fetched.has_file(pin))
    return DownloadSummary(tuple(missing.values()), tuple(absent), accepted=fetched.accepted)
