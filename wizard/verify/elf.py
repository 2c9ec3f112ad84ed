"""Reads a Linux library."""

import struct
from typing import BinaryIO

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import StringTableSection

from wizard.verify.binary import Binary, DamagedError, Region, require_length

_ARCHITECTURES = {"EM_X86_64": "x86_64", "EM_386": "x86"}
# Only the name's offset and the section's index, by the size of an address.
_SYMBOL_LAYOUTS = {32: "I10xH", 64: "I2xH16x"}
_FATBINS = ".nv_fatbin"
# The input of CUDA's linker, which no driver is given. Its output is in the section above.
_UNLINKED_FATBINS = "__nv_relfatbin"
_JNI_PREFIXES = (b"Java_", b"JNI_OnLoad")
# pyelftools trusts the offsets that it reads, so damage surfaces as any of these.
_PARSE_ERRORS = (
    ELFError,
    ConstructError,
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    OSError,
    RecursionError,
    TypeError,
    ValueError,
    struct.error,
)


def read_elf(path: str, length: int, exports: bool) -> Binary:
    require_length(64, length)
    with open(path, "rb") as file:
        try:
            return _read(path, file, length, exports)
        except _PARSE_ERRORS as error:
            raise DamagedError(f"damaged: its ELF headers cannot be read ({error})") from error


def _read(path: str, file: BinaryIO, length: int, exports: bool) -> Binary:
    try:
        elf = ELFFile(file)
    except ELFError as error:
        # The section table comes last, so it is the first thing that a cut file loses.
        raise DamagedError("cut short or damaged: its section table cannot be read") from error
    require_length(elf["e_shoff"] + elf["e_shnum"] * elf["e_shentsize"], length)
    if elf["e_type"] != "ET_DYN":
        raise DamagedError("a program or an object file, not a shared library")
    regions = _regions(elf)
    require_length(max((region.end for region in regions.values()), default=0), length)
    dynamic = elf.get_section_by_name(".dynamic")
    if not isinstance(dynamic, DynamicSection):
        raise DamagedError("not a loadable library: it has no dynamic section")

    table = elf.get_section(dynamic["sh_link"])
    if not isinstance(table, StringTableSection):
        raise DamagedError("not a loadable library: its dynamic section has no names")

    def strings(kind: str) -> list[str]:
        return [table.get_string(tag["d_val"]) for tag in dynamic.iter_tags(kind)]

    return Binary(
        path,
        "linux",
        _ARCHITECTURES.get(elf["e_machine"], str(elf["e_machine"]).removeprefix("EM_").lower()),
        imports=tuple(strings("DT_NEEDED")),
        rpath=tuple(filter(None, ":".join(strings("DT_RPATH")).split(":"))),
        runpath=tuple(filter(None, ":".join(strings("DT_RUNPATH")).split(":"))),
        jni_exports=_jni_exports(elf, file, regions) if exports else frozenset(),
        fatbins=regions.get(_FATBINS),
        data=_data_regions(elf),
    )


def _regions(elf: ELFFile) -> dict[str, Region]:
    return {
        section.name: Region(section["sh_offset"], section["sh_size"])
        for section in elf.iter_sections()
        if section["sh_type"] != "SHT_NOBITS"
    }


def _data_regions(elf: ELFFile) -> tuple[Region, ...]:
    return tuple(
        Region(section["sh_offset"], section["sh_size"])
        for section in elf.iter_sections("SHT_PROGBITS")
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC
        and not section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
        and section.name not in (_FATBINS, _UNLINKED_FATBINS)
    )


def _jni_exports(elf: ELFFile, file: BinaryIO, regions: dict[str, Region]) -> frozenset[str]:
    # Unpacked here, because pyelftools takes many seconds over a table of TensorFlow's size.
    def content(name: str) -> bytes:
        file.seek(regions[name].offset)
        return file.read(regions[name].size)

    names = content(".dynstr")
    layout = ("<" if elf.little_endian else ">") + _SYMBOL_LAYOUTS[elf.elfclass]
    return frozenset(
        names[start : names.index(0, start)].decode(errors="replace")
        for start, section in struct.iter_unpack(layout, content(".dynsym"))
        if section and names.startswith(_JNI_PREFIXES, start)
    )
