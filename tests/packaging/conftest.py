"""Builds the package and installs it outside the checkout, as a user would."""

import os
import shlex
import shutil
import subprocess
import sys
import tarfile

import pytest

from _environments.tools import ROOT


@pytest.fixture(scope="session", autouse=True)
def only_once():
    if os.environ.get("SPANWISE_ENV") != "tf2":
        pytest.skip("these cover both environments, and run under SPANWISE_ENV=tf2 scripts/run")


@pytest.fixture(scope="session")
def distributions(tmp_path_factory):
    """`build` makes the wheel from the sdist, so this tries both."""
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "build", "--no-isolation", f"--outdir={folder}", ROOT]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture(scope="session")
def wheel(distributions):
    return next(distributions.glob("*.whl"))


@pytest.fixture(scope="session")
def git_url(distributions, tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("git")
    with tarfile.open(next(distributions.glob("*.tar.gz"))) as sdist:
        sdist.extractall(folder, filter="data")
    repository = next(folder.iterdir())
    (repository / "PKG-INFO").unlink()
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    for arguments in (["init"], ["add", "."], ["commit", "--quiet", "--message=Test"]):
        subprocess.run([*git, *arguments], cwd=repository, env=variables, check=True)
    # An old pip refuses a URL with no host.
    return repository.as_uri().replace("file://", "git+file://localhost")


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A user's folder, whose own modules have the names of ours."""
    folder = tmp_path_factory.mktemp("project")
    for name in ("modeling", "optimization", "processors", "tokenization"):
        (folder / f"{name}.py").write_text(f"raise SystemExit('imported their {name}.py')\n")
    shutil.copytree(ROOT / "data", folder / "data")
    return folder


class Installation:
    """A virtual environment, whose commands run in the user's folder."""

    def __init__(self, python, folder, project):
        subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
        self.base_python = python
        self.bin = folder / "bin"
        self.site_packages = next(folder.glob("lib/python3*/site-packages"))
        self.options = {
            "cwd": project,
            "env": {**os.environ, "PYTHONPATH": str(project)},
            "encoding": "utf-8",
        }

    def install(self, *arguments):
        pip = [self.base_python, "-m", "pip", f"--python={self.bin / 'python'}"]
        # An old pip can search for hours when a bound is missing.
        subprocess.run([*pip, "install", "--no-compile", *arguments], check=True, timeout=600)

    def run(self, command, *arguments, text="", exit_code=0):
        result = subprocess.run(
            [self.bin / command, *arguments], input=text, capture_output=True, **self.options
        )
        assert result.returncode == exit_code, result.stderr
        return result

    def shell(self, script):
        """Runs lines from the manual, with this environment's commands."""
        activated = f"source {shlex.quote(str(self.bin / 'activate'))}\n{script}"
        return self.run(shutil.which("bash"), "-ec", activated)


@pytest.fixture(scope="session")
def new_installation(tmp_path_factory, project):
    return lambda python: Installation(python, tmp_path_factory.mktemp("venv"), project)
