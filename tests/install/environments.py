"""Clean environments outside the checkout, whose programs run with no network and under watch."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

_NO_NETWORK = ("unshare", "--map-root-user", "--net")
_WATCH = ("strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,sendto,sendmsg,sendmmsg")
_ADDRESS = re.compile(r"sa_family=AF_INET6?,[^}]*")


def call(*command, **options):
    """A step that must succeed. Its output shows if the test fails."""
    subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL, check=True, **options)


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str
    addresses: list[str]
    """Those that any thread or child tried to reach, in Python or in a native library."""


@dataclass(frozen=True)
class Environment:
    """`home` holds the virtual environment, and is the user's home and working folder."""

    home: Path

    @classmethod
    def holding(cls, home, *requirements):
        call(sys.executable, "-m", "venv", home / "venv")
        cls(home).install(home / "venv/bin/python", "-m", "pip", "install", *requirements)
        return cls(home)

    def install(self, *command):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        call(*command, cwd=self.home, env=variables | {"PIP_COMPILE": "false"})

    def attempt(self, program, *arguments, isolation=_NO_NETWORK):
        # Nothing is inherited: `CI`, or an earlier `import foveal`, would silence the libraries' telemetry.
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.home), "HF_HUB_CACHE": HF_HUB_CACHE}
        log = self.home / "calls.log"
        command = [*isolation, *_WATCH, f"--output={log}", self.home / "venv/bin" / program, *arguments]
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.home,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        return Outcome(done.returncode, done.stdout, done.stderr, _ADDRESS.findall(log.read_text("utf-8")))

    def run(self, program, *arguments):
        """What it prints. It must succeed, and try to reach nothing."""
        outcome = self.attempt(program, *arguments)
        assert (outcome.status, outcome.addresses) == (0, []), outcome.err
        return outcome.out
