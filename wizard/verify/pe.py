"""Reads a Windows library."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap

import pefile

from wizard.verify.binary import Binary, DamagedError, Region, require_length

_ARCHITECTURES = {0x8664: "x86_64", 0x14C: "x86", 0xAA64: "aarch64"}
# 32-bit Windows decorates a name as _name@8.
_JNI_EXPORT = re.compile(rb"_?((?:Java_|JNI_OnLoad)\w*)(?:@\d+)?")
_MAX_EXPORTS = 1 << 16
# As on Linux, but a section's name has eight characters at most.
_FATBINS, _UNLINKED_FATBINS = b".nv_fatb", b"__nv_rel"


def read_pe(path: str, length: int, exports: bool) -> Binary:
    with _opened(path) as pe:
        return _read(path, pe, length, exports)


def imported_symbols(path: str) -> dict[str, frozenset[str]]:
    """By library. A function that is imported by its number is given as "#7"."""
    with _opened(path) as pe:
        _parse(pe, "IMPORT")
        found: dict[str, frozenset[str]] = {}
        for entry in getattr(pe, "DIRECTORY_ENTRY_IMPORT", ()):
            names = (_text(each.name) or f"#{each.ordinal}" for each in entry.imports)
            found[_text(entry.dll)] = found.get(_text(entry.dll), frozenset()).union(names)
        return found


def exported_symbols(path: str) -> frozenset[str]:
    """Each under its name and under its number."""
    with _opened(path) as pe:
        _parse(pe, "EXPORT")
        return frozenset(
            name for each in _exports(pe) for name in (_text(each.name), f"#{each.ordinal}")
        )


@contextmanager
def _opened(path: str) -> Iterator[pefile.PE]:
    try:
        # Mapped here, because pefile runs a full garbage collection to close a map of its own.
        with open(path, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            yield pefile.PE(data=content, fast_load=True, max_symbol_exports=_MAX_EXPORTS)
    except pefile.PEFormatError as error:
        raise DamagedError(f"cut short or damaged: {str(error.value).rstrip('.')}") from error


def _parse(pe: pefile.PE, *tables: str) -> None:
    entries = [pefile.DIRECTORY_ENTRY[f"IMAGE_DIRECTORY_ENTRY_{table}"] for table in tables]
    pe.parse_data_directories(entries)


def _exports(pe: pefile.PE) -> list[pefile.ExportData]:
    return list(pe.DIRECTORY_ENTRY_EXPORT.symbols) if hasattr(pe, "DIRECTORY_ENTRY_EXPORT") else []


def _text(name: bytes | None) -> str:
    return (name or b"").decode(errors="replace")


def _read(path: str, pe: pefile.PE, length: int, exports: bool) -> Binary:
    regions = [(s.Name, Region(s.PointerToRawData, s.SizeOfRawData)) for s in pe.sections]
    ends = [region.end for _, region in regions if region.size]
    require_length(max([pe.OPTIONAL_HEADER.SizeOfHeaders, *ends]), length)
    if len(regions) < pe.FILE_HEADER.NumberOfSections:
        raise DamagedError("cut short or damaged: some of its sections are missing")
    if not pe.is_dll():
        raise DamagedError("a program, not a DLL")
    _parse(pe, "IMPORT", "DELAY_IMPORT")
    if exports:
        _parse(pe, "EXPORT")
    matches = (_JNI_EXPORT.fullmatch(symbol.name or b"") for symbol in _exports(pe))
    return Binary(
        path,
        "windows",
        _ARCHITECTURES.get(pe.FILE_HEADER.Machine, f"machine {pe.FILE_HEADER.Machine:#x}"),
        imports=tuple(_text(each.dll) for each in getattr(pe, "DIRECTORY_ENTRY_IMPORT", ())),
        delayed_imports=tuple(
            _text(each.dll) for each in getattr(pe, "DIRECTORY_ENTRY_DELAY_IMPORT", ())
        ),
        jni_exports=frozenset(found[1].decode() for found in matches if found),
        fatbins=dict(regions).get(_FATBINS),
        data=tuple(
            region
            for section, (name, region) in zip(pe.sections, regions, strict=True)
            if not section.IMAGE_SCN_MEM_EXECUTE and name not in (_FATBINS, _UNLINKED_FATBINS)
        ),
    )
