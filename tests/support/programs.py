"""Programs from outside Python, which a test skips without."""

import shutil
import subprocess

import pytest

_DEBIAN_PACKAGES = {"promtool": "prometheus", "pdftotext": "poppler-utils"}


def program(name):
    if not (path := shutil.which(name)):
        pytest.skip(f"install {name} (apt-get install {_DEBIAN_PACKAGES.get(name, name)})")
    return path


def run_program(name, *arguments, **options):
    command = [program(name), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=400, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
