"""A standalone Spark master and two workers, all on the loopback interface."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pyspark

from tests.training_runs import ROOT

HOST = "127.0.0.1"
BIN = Path(pyspark.__file__).parent / "bin"


def wait_until(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


class Cluster:
    def __init__(self, folder):
        self.folder, self._processes = folder, []
        self._environment = os.environ | {
            "SPARK_HOME": str(BIN.parent),
            "SPARK_LOCAL_IP": HOST,
            "SPARK_LOCAL_HOSTNAME": HOST,
            "SPARK_LOCAL_DIRS": str(folder),
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
            "PYSPARK_PYTHON": sys.executable,
            "PYTHONPATH": str(ROOT),
            # Short-lived JVMs gain nothing from the optimizing compiler.
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true",
        }

    def start(self):
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        self.url, local = f"spark://{HOST}:{port}", ["--host", HOST, "--webui-port", 0]
        self._run("master", "spark-class", "org.apache.spark.deploy.master.Master", *local, "--port", port)
        wait_until(lambda: "ALIVE" in self.log("master"))
        worker = ["org.apache.spark.deploy.worker.Worker", *local, "--cores", 1, "--memory", "1g"]
        self.workers = [
            self._run(name, "spark-class", *worker, "--work-dir", self.folder / name, self.url)
            for name in ("first", "second")
        ]
        wait_until(lambda: self.log("master").count("Registering worker") == 2)

    def submit(self, name, *arguments):
        settings = [f"spark.driver.host={HOST}", "spark.ui.enabled=false", f"spark.executorEnv.PYTHONPATH={ROOT}"]
        settings.append("spark.scheduler.minRegisteredResourcesRatio=1")
        options = [part for setting in settings for part in ("--conf", setting)]
        return self._run(name, "spark-submit", "--master", self.url, "--total-executor-cores", 2, *options, *arguments)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def kill(self, process):
        """With its executor, as when a machine fails."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self):
        for process in self._processes:
            if process.poll() is None:
                self.kill(process)

    def _run(self, name, program, *arguments):
        with open(self.folder / f"{name}.log", "w") as log:
            command = list(map(str, [BIN / program, *arguments]))
            process = subprocess.Popen(
                command, stdout=log, stderr=log, env=self._environment, cwd=self.folder, start_new_session=True
            )
        self._processes.append(process)
        return process
