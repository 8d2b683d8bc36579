"""A local S3 server: SeaweedFS, on loopback."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from unittest import mock

import boto3
from tenacity import retry, stop_after_delay, wait_fixed

from binvqa.storage import bucket, locate


def _free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Seaweed:
    uri = "s3://binvqa"

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        identity = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test"}], "actions": ["Admin"]}
        (folder / "keys.json").write_text(json.dumps({"identities": [identity]}))
        names = [f"{part}.port{grpc}" for part in ("s3", "master", "volume", "filer") for grpc in ("", ".grpc")]
        ports = dict(zip(names, _free_ports(len(names)), strict=True))
        self.folder, self.endpoint = folder, f"http://127.0.0.1:{ports['s3.port']}"
        self.command = [
            *("weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-s3", f"-s3.config={folder / 'keys.json'}", "-s3.port.iceberg=0"),
            *("-master.volumeSizeLimitMB=256", "-volume.max=100"),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, cwd=self.folder)
        self._wait_until_writable()

    @retry(stop=stop_after_delay(90), wait=wait_fixed(0.5), reraise=True)
    def _wait_until_writable(self):
        client = boto3.Session().client("s3")
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket="binvqa")
        client.put_object(Bucket="binvqa", Key="ready", Body=b"x" * 4096)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def upload(self, folder):
        for file in folder.rglob("*"):
            if file.is_file():
                locate(f"{self.uri}/{folder.name}/{file.relative_to(folder)}").write(file.read_bytes())
        return f"{self.uri}/{folder.name}"


@contextmanager
def seaweed(folder):
    """Points this process, and those it starts, at the server."""
    server = Seaweed(folder)
    environment = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "test")
    environment |= dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), "us-east-1")
    environment |= dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), server.endpoint)
    with mock.patch.dict(os.environ, environment, AWS_EC2_METADATA_DISABLED="true"):
        bucket._client.cache_clear()
        try:
            server.start()
            yield server
        finally:
            server.stop()
            bucket._client.cache_clear()
