"""Who includes whom. docs/architecture.md has the rules, and this reads them from there."""

import ast
import graphlib
import posixpath
import re

from conftest import ROOT

SOURCES = [
    path
    for folder in ["graph", "ops", "shaders", "runtime", "tools"]
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".cc", ".h")
]


# Any folder of the runtime may use these.
PLAIN_DATA = {
    f"wavekiln/runtime/{name}.h" for name in ["device_info", "device_limits", "placement", "plan"]
}


def rules():
    rows = re.findall(
        r"^\| `([\w/]+)/` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M
    )
    return {folder: set(re.findall(r"`([\w/]+)/`", allowed)) for folder, allowed in rows}


def includes(path):
    return re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M)


def test_each_folder_includes_just_what_the_manual_says():
    found = {}
    for path in SOURCES:
        folder = path.parent.relative_to(ROOT).as_posix()
        ours = [name for name in includes(path) if name.startswith("wavekiln/")]
        ours = [name for name in ours if name not in PLAIN_DATA or not folder.startswith("runtime")]
        folders = {posixpath.dirname(name.removeprefix("wavekiln/")) for name in ours}
        found.setdefault(folder, set()).update(folders - {folder, "", "graph"})
    assert found == rules()


def test_no_arrow_points_back():
    assert len(list(graphlib.TopologicalSorter(rules()).static_order())) == len(rules())


def test_no_python_modules_import_each_other_in_a_circle():
    def imported(path):
        nodes = [n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom)]
        return {node.module or alias.name for node in nodes if node.level for alias in node.names}

    modules = {path.stem: imported(path) for path in (ROOT / "tools/python/wavekiln").glob("*.py")}
    assert set(graphlib.TopologicalSorter(modules).static_order()) >= modules.keys()


def test_no_include_climbs_out_of_its_folder():
    assert [path for path in SOURCES if any(".." in name for name in includes(path))] == []


def test_vulkan_and_its_libraries_stay_in_one_folder():
    users = {
        path.relative_to(ROOT).as_posix()
        for path in SOURCES
        if any(re.match("vulkan/|glslang/|vkFFT", name) for name in includes(path))
    }
    assert {name for name in users if not name.startswith("runtime/vulkan/")} == {
        "runtime/interop.h"
    }


def test_one_file_knows_the_system():
    posix = r"sys/|linux/|csignal|(unistd|fcntl|dlfcn|poll|pthread|sched|spawn|signal|dirent)\.h"
    users = [path for path in SOURCES if any(re.match(posix, name) for name in includes(path))]
    assert users == [ROOT / "graph/system.cc"]


def test_one_file_names_the_back_ends():
    users = {
        path.relative_to(ROOT).as_posix()
        for path in SOURCES
        if any(re.match("wavekiln/runtime/(vulkan|cpu)/", name) for name in includes(path))
    }
    inside = ("runtime/vulkan/", "runtime/cpu/", "tools/bench/")
    assert {name for name in users if not name.startswith(inside)} == {
        "runtime/backends.cc",
        "runtime/interop.cc",
    }


def test_each_op_has_a_builder_in_a_public_header():
    headers = "".join(path.read_text() for path in (ROOT / "ops").glob("*.h"))
    builders = {name.lower() for name in re.findall(r"Operand (\w+)\(", headers)}
    ops = re.findall(r"^def (\w+)", (ROOT / "tools/python/wavekiln/ops.pyi").read_text(), re.M)
    assert len(ops) > 200 and not [op for op in ops if op.replace("_", "") not in builders]
