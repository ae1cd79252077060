"""Makes .venv here, over the packages of the Python that runs this. Arguments are further packages to install."""

import importlib.metadata
import importlib.util
import os
import re
import shlex
import site
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

HERE = Path.cwd()
BIN = HERE / ".venv/bin"
THEIRS = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
TEST_SETS = ["test", "tests", "testing", "dev"]
TEST_FILES = ["requirements-%s.txt", "requirements_%s.txt", "%s-requirements.txt", "requirements/%s.txt"]
# Both shell and Python, since a #! line can hold neither a long path nor a space.
LAUNCHER = """#!/bin/sh
'''exec' %s "$0" "$@"
' '''
import sys
from importlib.metadata import EntryPoint
if __name__ == "__main__":
    sys.exit(EntryPoint("", %r, "").load()())
"""


def available(module):
    return importlib.util.find_spec(module) is not None


def layer():
    """A folder named in a .pth file has its own .pth files ignored, and with them any editable install."""
    venv.create(BIN.parent, clear=True, symlinks=True, with_pip=not available("pip") and available("ensurepip"))
    sources = [str(folder) for folder in (HERE / "src", HERE / "lib", HERE) if folder.is_dir()]
    ours = next(BIN.parent.glob("lib/*/site-packages"))
    (ours / "convene.pth").write_text("\n".join(sources + THEIRS) + "\n", encoding="utf-8")


def borrow_programs():
    """Their own launchers would start their own Python, and so test their checkout."""
    for package in importlib.metadata.distributions(path=THEIRS):
        for entry in package.entry_points:
            launcher = BIN / entry.name
            if entry.group == "console_scripts" and not launcher.exists():
                launcher.write_text(LAUNCHER % (shlex.quote(str(BIN / "python")), entry.value), encoding="utf-8")
                launcher.chmod(0o755)
    if sys.prefix != sys.base_prefix:
        for program in Path(sys.prefix, "bin").iterdir():
            if program.is_file() and os.access(program, os.X_OK) and not (BIN / program.name).exists():
                with program.open("rb") as file:
                    if file.read(2) != b"#!":
                        (BIN / program.name).symlink_to(program)


def pyproject():
    parser = next(filter(available, ["tomllib", "tomli"]), "pip._vendor.tomli")
    file = Path("pyproject.toml")
    return importlib.import_module(parser).loads(file.read_text("utf-8")) if file.exists() else {}


def for_tests(sets):
    return next((name for name in TEST_SETS if name in sets), None)


def pip(*args):
    """pip leaves the network alone if nothing is missing."""
    return subprocess.call([BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *args]) == 0


def pip_file(file):
    """A line that installs the project itself is left out, since that may fail alone."""
    with tempfile.NamedTemporaryFile("wb", dir=file.parent, suffix="-" + file.name) as rest:
        rest.write(re.sub(rb"(?m)^(-e *)?\./?(\[.*\])?\s*$", b"", file.read_bytes()))
        rest.flush()
        return pip("-r", rest.name)


def install():
    settings = pyproject()
    project = settings.get("project", {})
    needs, file = project.get("dependencies", []) + sys.argv[1:], Path("requirements.txt")
    if file.exists() and not pip_file(file) or needs and not pip(*needs):
        sys.exit("pip could not install what this project needs: install it in your own environment, or set workspace.setup")

    # The rest may fail: offline, the source on the path and the user's own versions of the test tools have to do.
    if project or "build-system" in settings or Path("setup.py").exists():
        pip("--editable", ".[%s]" % (for_tests(project.get("optional-dependencies", {})) or "test,tests,testing"))
    groups = settings.get("dependency-groups", {})
    if tools := [tool for tool in groups.get(for_tests(groups), []) if isinstance(tool, str)]:
        pip(*tools)
    if files := [Path(form % name) for name in TEST_SETS for form in TEST_FILES if Path(form % name).exists()]:
        pip_file(files[0])


os.environ.setdefault("PIP_RETRIES", "1")
layer()
borrow_programs()
if (BIN / "pip").exists() or available("pip"):
    install()
