"""Small but well-formed libraries and jars, so that these tests need no compiler."""

import struct
import zipfile

LEGACY = ("Java_org_tensorflow_TensorFlow_version",)
JAVACPP = ("Java_org_tensorflow_internal_c_1api_global_tensorflow_TF_1Version", "JNI_OnLoad")
SAMPLE = ("Java_wizard_sample_Sample_saxpy",)


def fatbin(*names, ptx=(7, 2), payload=b"\xff" * 24):
    """One fatbin with an image for each name, such as sm_86, sm_90a or compute_86."""
    images = b""
    for name in names:
        kind, number = name.split("_")
        flags = 0x2011 | {"a": 1 << 20, "f": 1 << 21}.get(number[-1], 0)
        code, (major, minor) = (1, ptx) if kind == "compute" else (2, (1, 7))
        fields = (code, 0x101, 64, len(payload), minor, major, int(number.rstrip("af")), flags)
        images += struct.pack("<HHIQ8xHHI8xQ16x", *fields) + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(images)) + images


def ptx_text(target, version="8.3", kernel="Mul_GPU_DT_FLOAT_DT_FLOAT_kernel"):
    header = f"//\n// Made\n//\n\n.version {version}\n.target {target}\n.address_size 64\n"
    return f"{header}.visible .entry {kernel}()\n{{\nret;\n}}\n\0".encode()


def lz4_literals(text):
    """An LZ4 block that copies nothing, of 15 to 269 bytes."""
    return bytes([0xF0, len(text) - 15]) + text


def generated_kernel(machine_code, target, version):
    """As TensorFlow makes one: its header's label for the PTX leaves out the target's suffix."""
    label = target.replace("sm", "compute").removesuffix("a")
    return fatbin(*machine_code.split(), label, payload=lz4_literals(ptx_text(target, version)))


class Strings(bytearray):
    def add(self, text):
        start = len(self)
        self.extend(text.encode() + b"\0")
        return start


def elf(*, needs=(), exports=(), undefined=(), rpath="", runpath="", gpu=b"", machine=62, text=b""):
    names = Strings(b"\0")
    tags = [(1, name) for name in needs] + [(15, rpath)] * bool(rpath)
    tags += [(29, runpath)] * bool(runpath)
    dynamic = b"".join(struct.pack("<QQ", tag, names.add(value)) for tag, value in tags)
    symbols = bytes(24) + b"".join(
        struct.pack("<IBBHQQ", names.add(name), 0x12, 0, name in exports, 0, 0)
        for name in (*exports, *undefined)
    )
    sections = [
        (".dynstr", 3, bytes(names), 0),
        (".dynsym", 11, symbols, 24),
        (".dynamic", 6, dynamic + bytes(16), 16),
        (".rodata", 1, text, 0),
        *([(".nv_fatbin", 1, gpu, 0)] if gpu else []),
    ]
    titles = Strings(b"\0.shstrtab\0")
    places = [titles.add(name) for name, *_ in sections] + [1]
    sections.append((".shstrtab", 3, bytes(titles), 0))
    body, table = b"", bytes(64)
    for place, (_, kind, content, entry) in zip(places, sections, strict=True):
        fields = (place, kind, 2, 0, 64 + len(body), len(content), 1, 0, 1, entry)
        table += struct.pack("<IIQQQQIIQQ", *fields)
        body += content
    count = len(sections) + 1
    fields = (3, machine, 1, 0, 0, 64 + len(body), 0, 64, 56, 0, 64, count, count - 1)
    return b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHIQQQIHHHHHH", *fields) + body + table


def pe(*, needs=(), exports=(), gpu=b"", machine=0x8664, text=b"", is_dll=True):
    base = 0x1000
    data = Strings(bytes(16) + text + b"\0")

    def put(content):
        data.extend(bytes(-len(data) % 8) + content)
        return base + len(data) - len(content)

    descriptors = b""
    for name in needs:
        thunks = put(struct.pack("<QQ", put(b"\0\0Function\0"), 0))
        descriptors += struct.pack("<I8xII", thunks, base + data.add(name), thunks)
    imports = (put(descriptors + bytes(20)), len(descriptors) + 20) if needs else (0, 0)
    count = len(exports)
    tables = (
        put(struct.pack(f"<{count}I", *range(base, base + count))),
        put(struct.pack(f"<{count}I", *(base + data.add(name) for name in sorted(exports)))),
        put(struct.pack(f"<{count}H", *range(count))),
    )
    directory = struct.pack("<12x7I", base + data.add("made.dll"), 1, count, count, *tables)
    exported = (put(directory), 40) if exports else (0, 0)

    table, body, address = b"", b"", base
    sections = [(b".rdata", bytes(data)), *([(b".nv_fatb", gpu)] if gpu else [])]
    for name, content in sections:
        padded = content + bytes(-len(content) % 0x200)
        fields = (name, len(content), address, len(padded), 0x400 + len(body), 0x40000040)
        table += struct.pack("<8sIIII12xI", *fields)
        body += padded
        address += len(padded) + -len(padded) % 0x1000
    header = struct.pack("<HH12xHH", machine, len(sections), 240, 0x22 | 0x2000 * is_dll)
    optional = struct.pack("<H22xQII16xII44xI", 0x20B, 1 << 32, 0x1000, 0x200, address, 0x400, 16)
    optional += struct.pack("<4I112x", *exported, *imports)
    start = b"MZ" + struct.pack("<58xI", 64) + b"PE\0\0" + header + optional + table
    return start.ljust(0x400, b"\0") + body


def java_class(name, natives=()):
    def text(value):
        return struct.pack(">BH", 1, len(value.encode())) + value.encode()

    # A long comes first, because it takes two places in the pool.
    pool = struct.pack(">BQ", 5, 0) + text(name) + struct.pack(">BH", 7, 3)
    pool += b"".join(map(text, natives))
    methods = b"".join(struct.pack(">4H", 0x108, 5 + i, 3, 0) for i in range(len(natives)))
    start = struct.pack(">IIH", 0xCAFEBABE, 52, 5 + len(natives))
    return start + pool + struct.pack(">6H", 1, 4, 0, 0, 0, len(natives)) + methods + bytes(2)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def jar(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def legacy_jar(path, natives=("version",)):
    classes = {"org/tensorflow/TensorFlow": natives, "org/tensorflow/NativeLibrary": ()}
    return jar(path, {f"{name}.class": java_class(name, each) for name, each in classes.items()})
