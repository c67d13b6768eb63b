"""Checks this folder, installs its wheels the first time, and serves its steps. Needs no network.

python3 start.py [flags of `spanwise serve`, such as --port 8000]
python3 start.py --no_serve
"""

# This runs before Spanwise is installed, and must parse on a Python too old for it.
import hashlib
import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import List

CHECKSUMS, MANIFEST, WHEELS = "SHA256SUMS", "bundle.json", "wheels"
HERE = "{bundle}"  # Stands for the folder in the manifest's arguments.
_ENVIRONMENT = "spanwise-env"
_COPY_AGAIN = "Copy the whole folder again."


class Refusal(Exception):
    pass


def verified_files(folder: Path) -> List[Path]:
    files = []
    for line in filter(None, (folder / CHECKSUMS).read_bytes().splitlines()):
        expected, _, name = line.partition(b"  ")
        path, digest = folder / os.fsdecode(name), hashlib.sha256()
        if not path.is_file():
            raise Refusal(f"{path} is missing. {_COPY_AGAIN}")
        with path.open("rb") as file:
            for block in iter(lambda: file.read(1 << 20), b""):
                digest.update(block)
        if digest.hexdigest().encode() != expected:
            raise Refusal(f"{path} is damaged or changed: its checksum differs. {_COPY_AGAIN}")
        files.append(path)
    # The list is sorted, so one that was cut short lacks the last of the wheels.
    unlisted = sorted({folder / MANIFEST, *(folder / WHEELS).glob("[!.]*.whl")} - set(files))
    if unlisted:
        raise Refusal(f"{unlisted[0]} is not listed in {CHECKSUMS}. {_COPY_AGAIN}")
    return files


def installed_python(folder: Path, wheels: List[Path], version: str) -> Path:
    """Installs again after an interruption, a move, or a change of wheels."""
    environment = folder / _ENVIRONMENT
    python, receipt = environment / "bin" / "python", environment / "installed"
    wanted = os.fsencode(folder) + b"\n" + (folder / CHECKSUMS).read_bytes()
    if python.exists() and receipt.exists() and receipt.read_bytes() == wanted:
        return python
    running = "{}.{}".format(*sys.version_info)
    if running != version:
        raise Refusal(
            f"these wheels are for Python {version}, and this is {running}. Start this with "
            f"python{version}, or make the bundle again with --python {running}."
        )
    if sys.prefix == str(environment):
        raise Refusal(f"the bundle has changed or moved. Run: python{version} {folder}/start.py")
    print(f"Installing {len(wheels)} wheels in {environment}.", file=sys.stderr, flush=True)
    venv.create(str(environment), clear=True, symlinks=True)
    pip = next(wheel for wheel in wheels if wheel.name.startswith("pip-")) / "pip"
    # None of this machine's settings for pip apply: they may name an index, or another place.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    options = ["--quiet", "--no-index", "--no-cache-dir", "--disable-pip-version-check"]
    command = [str(python), "-I", str(pip), "install", *options, *map(str, wheels)]
    if subprocess.call(command, env={**variables, "PIP_CONFIG_FILE": os.devnull}):
        raise Refusal(
            "pip failed; see above. If a wheel is not supported here, make the bundle again with "
            "this machine's --platform."
        )
    receipt.write_bytes(wanted)
    return python


def start(folder: Path, flags: List[str]) -> None:
    files = verified_files(folder)
    digest = hashlib.sha256((folder / CHECKSUMS).read_bytes()).hexdigest()
    print(f"{len(files)} files are whole. The bundle's SHA-256 is {digest}.", file=sys.stderr)
    manifest = json.loads((folder / MANIFEST).read_bytes())
    wheels = [file for file in files if file.parent == folder / WHEELS]
    python = str(installed_python(folder, wheels, manifest["python"]))
    if "--no_serve" not in flags:
        steps = [each.replace(HERE, str(folder)) for each in manifest["serve"]]
        sys.stderr.flush()
        os.execv(python, [python, "-I", "-X", "utf8", "-m", "spanwise", "serve", *steps, *flags])


if __name__ == "__main__":
    if {"-h", "--help"} & set(sys.argv):
        print(__doc__)
        sys.exit(0)
    try:
        start(Path(__file__).resolve().parent, sys.argv[1:])
    except (OSError, Refusal) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
