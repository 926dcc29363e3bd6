"""One install, outside the checkout, serves and streams."""

import json
import subprocess
import sys

import pytest

from support import ROOT, require, run_cli, serving, swipe_path


def install(tmp_path, requirement):
    """Returns the new environment's bin folder."""
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    pip = [tmp_path / "env/bin/pip", "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt"]
    subprocess.run([*pip, requirement], check=True, cwd=tmp_path)
    return tmp_path / "env/bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_serves_and_streams_without_torch(tmp_path, source):
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True, capture_output=True)
    else:
        require((ROOT / ".git").exists(), "not a git checkout")
    folder = install(tmp_path, next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}")
    where = {"command": [folder / "gesturewire"], "cwd": tmp_path}
    with serving(**where) as server:
        run = run_cli("stream", swipe_path("swipe_left"), "--json", "--url", server.url, **where)
    assert [json.loads(line)["label"] for line in run.stdout.splitlines()] == ["swipe_left"]
    assert not list(tmp_path.glob("env/lib/*/site-packages/torch"))
    assert "train extra" in run_cli("train", "--out", "model", **where).stderr


def test_the_client_installs_and_connects_by_itself(tmp_path, server):
    script = """
import asyncio, sys, gesturewire_client
async def main():
    async with gesturewire_client.connect(sys.argv[1]) as stream:
        print(stream.ready.model)
asyncio.run(main())
"""
    folder = install(tmp_path, ROOT / "clients/python")
    assert run_cli("-c", script, server.url, command=[folder / "python"], cwd=tmp_path).stdout == "hands\n"
    assert not list(tmp_path.glob("env/lib/*/site-packages/numpy"))
