"""A real Ray cluster on loopback, and drivers as real processes."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from selfcond.pipeline.private_ray import private_settings

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
# `ray start` adds no node to a cluster that is bound to loopback, so this does as `ray.cluster_utils` does.
WORKER_NODE = """
import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams
resources = {"num_cpus": 2, "num_gpus": int(sys.argv[2]), "object_store_memory": 200_000_000}
ports = {"min_worker_port": 0, "max_worker_port": 0, "dashboard_agent_listen_port": 0}
node = Node(RayParams(gcs_address=sys.argv[1], node_ip_address="127.0.0.1", **resources, **ports), head=False)
print("Ray runtime started")
signal.pause()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


def living(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if alive(process)]


class Head(ExitStack):
    """A head node with the jobs API, and any worker nodes added to it."""

    def __init__(self):
        super().__init__()
        from huggingface_hub.constants import HF_HOME

        settings = self.enter_context(private_settings())
        self.access = {name: value for name, value in settings.items() if name != "HOME"}
        self.environment = os.environ | settings | {"HF_HOME": HF_HOME, "PYTHONPATH": str(ROOT)}
        self.environment["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
        self.folder = Path(tempfile.mkdtemp(prefix="ray", dir="/tmp"))  # Socket paths must be short.
        self.callback(shutil.rmtree, self.folder, ignore_errors=True)
        port, dashboard = free_port(), free_port()
        self.address, self.dashboard = f"127.0.0.1:{port}", f"http://127.0.0.1:{dashboard}"
        options = [f"--port={port}", f"--dashboard-port={dashboard}", f"--temp-dir={self.folder}", "--num-gpus=0"]
        options += ["--node-ip-address=127.0.0.1", "--num-cpus=2", "--object-store-memory=500000000"]
        options += [f"--{name}-port={free_port()}" for name in ("ray-client-server", "dashboard-agent-listen")]
        self.process = self._start(
            BIN / "ray", "start", "--head", "--block", "--min-worker-port=0", "--max-worker-port=0", *options
        )

    def add_node(self, gpus, prefix=()):
        return self._start(*prefix, sys.executable, "-c", WORKER_NODE, self.address, str(gpus))

    def remove_node(self, process):
        """Gracefully, so that the cluster knows at once."""
        if process.poll() is None:
            raylets = [child for child in psutil.Process(process.pid).children() if child.name() == "raylet"]
            family = psutil.Process(process.pid).children(recursive=True)
            for raylet in raylets:
                raylet.terminate()
            until(lambda: not living(raylets), "the node to leave")
            kill_tree(process)
            for member in living(family):
                member.kill()

    def ray(self, *arguments):
        return subprocess.run([BIN / "ray", *map(str, arguments)], env=self.environment, text=True, capture_output=True)

    def _start(self, *command):
        log = Path(tempfile.mkstemp(dir=self.folder)[1])
        with log.open("w") as file:
            process = subprocess.Popen(
                command,
                env=self.environment | {"PYTHONUNBUFFERED": "1"},
                stdout=file,
                stderr=file,
            )
        self.callback(kill_tree, process)
        until(lambda: "Ray runtime started" in log.read_text() or process.poll() is not None, "Ray to start")
        assert process.poll() is None, log.read_text()
        return process


class Driver(subprocess.Popen):
    """`python ARGUMENTS...`, with its output in a file."""

    def __init__(self, *arguments, environment=None, prefix=()):
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115 - it lives as long as the driver
        command = [*prefix, sys.executable, *map(str, arguments)]
        super().__init__(command, env=os.environ | (environment or {}), cwd=ROOT, stdout=self._log, stderr=self._log)

    @property
    def output(self):
        self._log.seek(0)
        return self._log.read()

    def finish(self, code=0):
        with self:
            assert self.wait(180) == code, self.output
        assert "Traceback" not in self.output, self.output
        return self.output

    def run_until(self, condition, what):
        until(lambda: condition() or self.poll() is not None, what)
        assert self.poll() is None, self.output

    def __exit__(self, *_):
        if self.poll() is None:
            kill_tree(self)
