"""Runs that are really killed, interrupted or short of disk, and runs that several processes share."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch

import foveal
from foveal import FovealError
from foveal.core.files import digest
from foveal.models.weights import read_weights
from tests.arrows import write_arrows

FAST = {"model": "fast", "size": 112, "epochs": 8, "batch": 2}


def flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return write_arrows(tmp_path_factory.mktemp("data") / "few", {"train": 8, "val": 3})


@pytest.fixture(scope="module")
def straight(few, tmp_path_factory):
    return digest(
        foveal.train(few, out=tmp_path_factory.mktemp("run"), quiet=True, **FAST).path / "weights.safetensors"
    )


def test_a_killed_run_resumes_to_the_same_weights(few, straight, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = tmp_path / "runs" / "few"
    with subprocess.Popen([sys.executable, "-m", "foveal", "train", few, *flags(FAST)]) as process:
        while not (out / "unfinished.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(FovealError, match="another process"):
            foveal.train(few, resume=True)
        process.kill()
    with pytest.raises(FovealError, match="--resume"):
        foveal.train(few, out=out, **FAST)
    with pytest.raises(FovealError, match="began with epochs 8"):
        foveal.train(few, out=out, resume=True, epochs=9)
    run = foveal.train(few, resume=True, quiet=True)
    assert digest(out / "weights.safetensors") == straight
    assert "Resumed at step" in run.report.read_text("utf-8")
    assert not [*out.glob("unfinished*"), *out.glob(".*")]
    assert foveal.train(few, out=out, resume=True).metrics == run.metrics


def test_ctrl_c_leaves_a_model_and_a_full_disk_the_last_checkpoint_and_both_resume(few, straight, tmp_path):
    resource = pytest.importorskip("resource")
    out, presses = tmp_path / "run", []

    def press_once(done, merit):
        if done > 0.3 and not presses:
            presses.append(done)
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # other tests' libraries install their own
    with pytest.raises(KeyboardInterrupt):
        foveal.train(few, out=out, watch=press_once, quiet=True, **FAST)
    assert foveal.evaluate(out, few).images == 3
    assert "stopped by Ctrl-C" in (out / "report.html").read_text("utf-8")

    edited = shutil.copytree(few, tmp_path / "edited")
    (edited / "train" / "labels" / "0.txt").write_text("")
    with pytest.raises(FovealError, match="not those that"):
        foveal.train(edited, out=out, resume=True)

    before, limits = {path: digest(path) for path in out.iterdir()}, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))  # the system refuses a write halfway
    try:
        with pytest.raises(FovealError, match="can't be written"):
            foveal.train(few, out=out, resume=True, quiet=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: digest(path) for path in out.iterdir()} == before
    assert (
        digest(foveal.train(few, out=out, resume=True, quiet=True).path / "weights.safetensors") == straight
    )


def test_two_processes_reach_the_weights_of_one_and_share_out_the_features(few, tmp_path, tiny_backbone):
    options = {"model": "ssdnet", "backbone": tiny_backbone, "epochs": 3, "batch": 5, "rate": 1e-3}
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = ["--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *place]
    launched = subprocess.run(
        [*torchrun, "-m", "foveal", "train", few, "--json", *flags(options)],
        cwd=tmp_path,
        env=os.environ | {"FOVEAL_CACHE": str(tmp_path / "cache"), "ONEDNN_MAX_CPU_ISA": "AVX2"},
        stdout=subprocess.PIPE,
        check=True,
    )
    assert json.loads(launched.stdout)["run"] == "runs/few"
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["few"]
    subprocess.run(
        [sys.executable, "-m", "foveal", "train", few, f"--out={tmp_path / 'one'}", *flags(options)],
        env=os.environ | {"FOVEAL_CACHE": str(tmp_path / "cache"), "ONEDNN_MAX_CPU_ISA": "AVX2"},
        check=True,
    )
    two, one = (
        read_weights(each / "weights.safetensors") for each in (tmp_path / "runs" / "few", tmp_path / "one")
    )
    torch.testing.assert_close(two, one, atol=2e-5, rtol=1e-3)
