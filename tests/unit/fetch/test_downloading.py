import errno
import hashlib
import pickle
import random
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from tests.doubles.downloads import package_of, zipped
from tests.doubles.processes import eventually
from wizard.base.errors import WizardError
from wizard.fetch.progress import Speedometer
from wizard.model.downloads import summarise
from wizard.probes.fetched import find_fetched
from wizard.probes.parallel import in_background
from wizard.running.fetching import Fetching

DATA = random.Random(1).randbytes(100_000)


@pytest.fixture
def package(site):
    return site.package("thing", {"bin/data": DATA})


def test_a_repeat_asks_for_nothing_and_needs_no_download(fetch, site, package, tools, downloads):
    fetch(package)
    assert (tools / "thing/bin/data").read_bytes() == DATA
    shutil.rmtree(downloads)
    fetch(package)
    assert len(site.requests) == 1


def test_passing_faults_are_retried_and_a_broken_line_is_resumed(fetch, site, package, tools):
    site.faults["/thing.zip"] = [503, "cut", 429, "cut"]
    fetch(package)
    assert (tools / "thing/bin/data").read_bytes() == DATA
    size = package.pins[0].bytes
    half, more = size // 2, (size // 2 + size) // 2
    assert site.asked("Range") == [None, None, *[f"bytes={half}-"] * 2, f"bytes={more}-"]


def test_a_server_that_cannot_resume_starts_again(fetch, site, package, tools):
    site.faults["/thing.zip"] = ["cut", "no-ranges"]
    fetch(package)
    assert (tools / "thing/bin/data").read_bytes() == DATA


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (404, 1), (403, 1)])
def test_only_a_passing_fault_is_tried_again(fetch, site, package, downloads, status, tries):
    site.faults["/thing.zip"] = [status] * 9
    with pytest.raises(WizardError, match=f"thing.zip: 127.0.0.1:.* answered {status}") as raised:
        fetch(package)
    assert len(site.requests) == tries
    assert str(downloads / "thing.zip") in str(raised.value)


@pytest.mark.parametrize("kind", ["support", "source"])
def test_a_killed_wizard_leaves_nothing_that_counts_and_the_next_resumes(
    fetch, site, package, tools, downloads, kind
):
    package = replace(package, kind=kind)
    site.faults["/thing.zip"] = [held := threading.Event()]
    script = (
        "import pickle, sys; from wizard.running.fetching import Fetching, Host;"
        "Fetching(Host(), [pickle.load(sys.stdin.buffer)]).run()"
    )
    partial, half = downloads / "thing.zip.partial", package.pins[0].bytes // 2
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as wizard:
        wizard.stdin.write(pickle.dumps(package))
        wizard.stdin.close()
        eventually(lambda: partial.exists() and partial.stat().st_size == half)
        wizard.kill()
    held.set()
    assert not (tools / "thing/.installed").exists()
    fetch(package)
    assert site.asked("Range") == [None, f"bytes={half}-"]
    assert (tools / "thing/bin/data").read_bytes() == DATA


@pytest.mark.parametrize("kept", [b"rubbish", DATA * 2], ids=["wrong", "too long"])
def test_a_bad_beginning_is_thrown_away(fetch, package, tools, downloads, kept):
    downloads.mkdir(parents=True)
    (downloads / "thing.zip.partial").write_bytes(kept)
    fetch(package)
    assert (tools / "thing/bin/data").read_bytes() == DATA


@pytest.mark.parametrize("sent", [zipped({"bin/data": b"other"}), DATA * 50], ids=["other", "huge"])
def test_another_file_is_never_used(fetch, site, package, tools, downloads, sent):
    site.files["/thing.zip"] = sent
    with pytest.raises(WizardError, match="another SHA-256"):
        fetch(package)
    assert not (tools / "thing").exists()
    assert not list(downloads.glob("thing*"))


def test_a_changed_archive_on_github_points_to_git(fetch, site):
    pin = site.pin("tf.tar.gz", b"old", location=f"{site.address}/tf/archive/v1.tar.gz")
    site.files["/tf/archive/v1.tar.gz"] = b"new"
    with pytest.raises(WizardError, match=r"GitHub does not promise.* with git"):
        fetch(package_of("tf", pin))


def test_copied_downloads_are_enough_with_no_network_and_no_question(
    fetch, site, tmp_path, downloads, monkeypatch
):
    package = site.package("cuda", {"data": DATA}, licence="NVIDIA-CUDA")
    fetch(package, accepted=["NVIDIA-CUDA"])
    shutil.copytree(downloads, tmp_path / "usb stick")
    monkeypatch.setenv("TF_JNI_WIZARD_HOME", str(tmp_path / "offline"))
    monkeypatch.setenv("TF_JNI_WIZARD_DOWNLOADS", f'"{tmp_path}/usb stick/"')
    fetch(package)
    assert (tmp_path / "offline/tools/cuda/data").read_bytes() == DATA
    assert len(site.requests) == 1


def test_a_damaged_copy_is_not_replaced_without_the_yes(fetch, site, downloads):
    package = site.package("cuda", {"data": DATA}, licence="NVIDIA-CUDA")
    downloads.mkdir(parents=True)
    (downloads / "cuda.zip").write_bytes(b"cut short")
    with pytest.raises(WizardError, match="accepted their licence"):
        fetch(package)
    assert not site.requests
    assert not (downloads / "cuda.zip").exists()


def test_a_folder_that_lost_a_file_is_made_again(fetch, site, package, tools):
    fetch(package)
    (tools / "thing/bin/data").unlink()
    fetch(package)
    assert (tools / "thing/bin/data").read_bytes() == DATA
    assert len(site.requests) == 1


def test_an_edited_source_is_never_unpacked_over(fetch, package, tools):
    source = replace(package, kind="source")
    fetch(source)
    (tools / "thing/bin/data").write_text("patched")
    fetch(source)
    fetch(replace(source, skip=("docs/**",)))
    (tools / "thing/.installed").unlink()
    fetch(source)
    assert (tools / "thing/bin/data").read_text() == "patched"


def test_files_download_side_by_side(fetch, site):
    packages = [site.package(name, {"data": DATA}) for name in "abc"]
    held = threading.Event()
    site.faults.update({f"/{name}.zip": [held] for name in "abc"})
    done = in_background(lambda: fetch(*packages))
    eventually(lambda: len(site.requests) == 3)
    held.set()
    done.result()


def test_two_wizards_download_a_file_once(fetch, site, package, tools):
    site.faults["/thing.zip"] = [held := threading.Event()]
    both = [in_background(lambda: fetch(package)) for _ in range(2)]
    eventually(lambda: site.requests)
    held.set()
    for each in both:
        each.result()
    assert len(site.requests) == 1
    assert (tools / "thing/bin/data").read_bytes() == DATA


def test_too_little_room_is_said_before_any_download(host, site, package, monkeypatch):
    monkeypatch.setattr(host, "free_mib", lambda _: 1000)
    large = replace(package, pins=(replace(package.pins[0], unpacked_bytes=3_000_000_000),))
    with pytest.raises(WizardError, match=r"need 3\.0 GB in .* only 1\.0 GB free"):
        Fetching(host, [large]).run()
    assert not site.requests


@pytest.mark.parametrize("name", ["thing.zip.partial", "data"])
def test_a_disk_that_fills_up_is_named_and_nothing_half_made_stays(
    fetch, package, tools, monkeypatch, name
):
    real_open = Path.open

    def refusing(path, mode="r", *others, **options):
        if path.name == name and mode == "wb":
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *others, **options)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "open", refusing)
        with pytest.raises(WizardError, match=r"The disk that holds .* is full"):
            fetch(package)
    assert not (tools / "thing").exists()
    fetch(package)
    assert (tools / "thing/bin/data").read_bytes() == DATA


@pytest.mark.parametrize(
    ("published", "message"),
    [(hashlib.sha256(b"other").hexdigest(), "another SHA-256"), ("<html>", "holds no SHA-256")],
)
def test_a_file_with_no_pin_must_match_its_published_checksum(fetch, site, published, message):
    pin = site.pin("bazel", DATA, sha256="", bytes=0)
    site.files["/bazel.sha256"] = published.encode()
    with pytest.raises(WizardError, match=message):
        fetch(package_of("bazel", pin, method="keep"))


def test_a_file_whose_record_gives_no_size_has_the_size_that_the_server_tells(host, site):
    site.faults["/tool"] = [held := threading.Event()]
    fetching = Fetching(host, [package_of("tool", site.pin("tool", DATA, bytes=0), method="keep")])
    done = in_background(fetching.run)
    eventually(lambda: fetching.progress().done)
    assert fetching.progress().done < fetching.progress().total == len(DATA)
    held.set()
    done.result()


def test_the_speed_is_that_of_the_last_seconds():
    meter = Speedometer()
    assert meter.speed(0, 0) == 0
    speeds = [meter.speed(second, min(second, 30) * 100) for second in range(1, 60)]
    assert (speeds[20], speeds[-1]) == (100, 0)


def test_a_package_that_is_only_downloaded_is_read_each_time_and_gets_no_folder(
    fetch, site, package, tools, downloads
):
    package, archive = replace(package, method="download"), downloads / "thing.zip"
    fetch(package)
    fetch(package)
    assert len(site.requests) == 1
    archive.write_bytes(bytes(package.pins[0].bytes))
    fetch(package)
    assert archive.read_bytes() == site.files["/thing.zip"]
    assert not tools.exists()


def test_a_package_that_is_only_downloaded_is_missing_while_its_files_are(
    host, fetch, package, downloads
):
    package = replace(package, pins=(replace(package.pins[0], unpacked_bytes=5000),))
    only_downloaded = replace(package, method="download")
    fetch(package)
    assert not summarise([only_downloaded], find_fetched(host))
    (downloads / "thing.zip").unlink()
    summary = summarise([only_downloaded], find_fetched(host))
    assert summary.disk_bytes == summary.download_bytes == package.pins[0].bytes
    assert replace(summary, result_bytes=7).disk_bytes == summary.download_bytes + 7
