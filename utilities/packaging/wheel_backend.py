"""Builds the Python package for pip (PEP 517): make compiles the module, and this packs it."""

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

NAME = "resource_query"
SOURCES = ["LICENSE", "Makefile", "README.md", "pyproject.toml", "src", "utilities"]


def version() -> str:
    return str(re.findall(r'kVersion = "(.*)";', Path("src/base/version.hpp").read_text())[0])


def metadata() -> bytes:
    return (f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {version()}\nLicense: MIT\n"
            "Summary: Says where and when jobs would run on a Flux, Slurm or Kubernetes cluster\n"
            "Requires-Python: >=3.10\n").encode()


def compiled_module() -> Path:
    build = os.environ.get("RQ_BUILD", "build")
    subprocess.run(["make", f"BUILD={build}", f"PYTHON={sys.executable}", "python-module"],
                   check=True, close_fds=False)
    return Path(build, "python", "_core" + sysconfig.get_config_var("EXT_SUFFIX"))


def record_of(path: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{path},sha256={digest.decode()},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    tag = f"{python}-{python}-{re.sub('[-.]', '_', sysconfig.get_platform())}"
    info = f"{NAME}-{version()}.dist-info"
    package = [compiled_module(), *sorted(Path("src/python", NAME).iterdir())]
    files = {f"{NAME}/{file.name}": file.read_bytes() for file in package if file.is_file()}
    files[f"{info}/LICENSE"] = Path("LICENSE").read_bytes()
    files[f"{info}/METADATA"] = metadata()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = "".join(record_of(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()

    name = f"{NAME}-{version()}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    folder = f"{NAME}-{version()}"
    description = Path(sdist_directory, "PKG-INFO")
    description.write_bytes(metadata())
    with tarfile.open(Path(sdist_directory, f"{folder}.tar.gz"), "w:gz") as archive:
        for source in [*map(Path, SOURCES), description]:
            archive.add(source, f"{folder}/{source.name}")
    description.unlink()
    return f"{folder}.tar.gz"


if __name__ == "__main__":
    print(Path(sys.argv[1], build_wheel(sys.argv[1])))
