"""A module that writes or deletes by itself could pass by the rule in wizard/base/owned.py."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Any other module calls owned.py. What a module here may touch is the reason beside it.
WRITERS = {
    "the rule and its tools": "base/owned base/files base/leftovers base/stored",
    "what owned.py has allowed": "running/actions deliver/folder",
    "the wizard's own store": """
        flow/opening running/log running/undo saved/draft saved/drift/records saved/old_folder
        fetch/store fetch/download fetch/fetcher fetch/folder fetch/inventory fetch/unpack
    """,
    "its own records and Bazel's link": """
        running/outputs running/stages running/stale
    """,
    "a scratch folder that it has just made": """
        system/folders deliver/javac deliver/loader deliver/repository deliver/stage_writer
        verify/application/class_path verify/kernel_checks verify/run_checks verify/trace
        verify/cuda_opening verify/jars verify/jvm verify/model/running
    """,
    "a jar in memory": "deliver/jar_files",
    "this project's own files, for its developers": "explain/troubleshooting fetch/refresh",
}
_METHODS = re.compile(r"write_(text|bytes)|unlink|rmdir|rename|touch|extractall|(sym|hard)link_to")
_FUNCTIONS = re.compile(
    r"os\.(remove\w*|unlink|rmdir|rename\w*|replace|link|symlink|truncate|open)"
    r"|shutil\.(copy\w*|move|rmtree|\w+_archive)"
    r"|wizard\.base\.files\.(?!is_link|short_name).*"
)


def changes_files(source):
    nodes = list(ast.walk(ast.parse(source)))
    imported = [
        f"{node.module}.{alias.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    ]
    if "wizard.base.files" in imported or any(map(_FUNCTIONS.fullmatch, imported)):
        return True
    return any(_is_change(node) for node in nodes if isinstance(node, ast.Call))


def _is_change(call):
    name = ast.unparse(call.func)
    last = name.rpartition(".")[2]
    if last in ("open", "ZipFile"):
        words = (*call.args, *(keyword.value for keyword in call.keywords))
        return any(re.search(r"'(r\+|[wax]\+?)[bt]?'", ast.unparse(word)) for word in words)
    # A path's `replace` takes one argument, and a string's takes two.
    moves = name.endswith(".replace") and len(call.args) == 1 and not call.keywords
    return moves or bool(_METHODS.fullmatch(last) or _FUNCTIONS.fullmatch(name))


@pytest.mark.parametrize(
    "source",
    [
        "Path(name).write_text(text)",
        "open(name, mode='ab')",
        "file.replace(other)",
        "shutil.rmtree(folder)",
        "from os import remove",
        "from wizard.base.files import write_atomically",
        "from wizard.base import files",
    ],
)
def test_a_change_is_seen(source):
    assert changes_files(source)


def test_only_the_listed_modules_write_or_delete():
    sources = (file for top in ("wizard", "screens") for file in (ROOT / top).rglob("*.py"))
    found = {
        file.relative_to(ROOT).as_posix() for file in sources if changes_files(file.read_bytes())
    }
    assert found == {f"wizard/{name}.py" for names in WRITERS.values() for name in names.split()}
