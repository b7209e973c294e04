import subprocess
import sys

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=120_000)


class App:
    """The real command, on a workspace of its own."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.start()

    def start(self):
        command = [
            sys.executable,
            "-m",
            "omisig",
            "app",
            "--no-browser",
            "--workspace",
            self.workspace,
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        self.root, self.token = self.address.split("/?token=")

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    yield (started := App(tmp_path_factory.mktemp("app") / "workspace"))
    started.kill()
