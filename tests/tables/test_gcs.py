"""GCS, against a stand-in on the loopback interface for the requests that Arrow's client makes.

Arrow holds the GIL during some of them, so the command runs as a process of its own.
"""

import json
import logging
import socket
import threading
from pathlib import Path

import pytest
from support import spawn, spawn_with_store_limits, table
from werkzeug import Request, Response
from werkzeug.serving import make_server


class Bucket:
    def __init__(self):
        self.objects, self.uploads, self.reads = {}, {}, []
        self.most_reads = 99

    def facts(self, key):
        return {"bucket": "b", "name": key, "size": len(self.objects[key]), "generation": 1}

    def answer(self, request):
        """The JSON, or a whole response."""
        key, _, target = request.path.partition("/b/b/o/")[2].partition("/rewriteTo/b/b/o/")
        if request.path.startswith("/upload"):
            key = request.args.get("name") or request.json["name"]
            self.uploads[key] = b""
            return Response(headers={"Location": f"{request.host_url}session/b/b/o/{key}"})
        if request.path.startswith("/session"):
            self.uploads[key] += request.get_data()
            if request.headers["Content-Range"].endswith("*"):
                return Response(
                    status=308, headers={"Range": f"bytes=0-{len(self.uploads[key]) - 1}"}
                )
            self.objects[key] = self.uploads.pop(key)
            return self.facts(key)
        if not key:
            prefix = request.args.get("prefix", "")
            return {"items": [self.facts(k) for k in list(self.objects) if k.startswith(prefix)]}
        if key not in self.objects:
            return Response(status=404)
        if target:
            self.objects[target] = self.objects[key]
            return {"done": True, "resource": self.facts(target)}
        if request.method == "DELETE":
            del self.objects[key]
            return Response(status=204)
        if request.args.get("alt") == "media":
            self.reads.append(key)
            start = request.range.ranges[0][0] if request.range else 0
            status = 200 if len(self.reads) <= self.most_reads else 400
            return Response(self.objects[key][start:], status)
        return self.facts(key)

    def __truediv__(self, key):
        return url(key, self.port)


def url(key, port):
    # An anonymous client looks for no credentials.
    return f"gs://anonymous@b/{key}?scheme=http&endpoint_override=127.0.0.1:{port}"


@pytest.fixture
def bucket():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    bucket = Bucket()

    @Request.application
    def application(request):
        answer = bucket.answer(request)
        return answer if isinstance(answer, Response) else Response(json.dumps(answer))

    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    bucket.port = server.port
    yield bucket
    server.shutdown()


def test_an_output_of_any_size_is_copied_on_the_server(cli, bucket):
    command = "fit-transform", table("train.csv", x=range(50_000))
    limits = {"_MOST_S3_COPY_BYTES": 1, "_MOST_S3_BYTES": 1, "_MOST_UNSENT_BYTES": 1}
    spawn_with_store_limits(*command, "-o", bucket / "out.csv", **limits)
    assert (bucket.objects, bucket.reads) == ({"out.csv": cli(*command).stdout}, [])


def test_a_dataset_is_written_and_read_again(bucket):
    table("data/k=a/p.csv", x=[2, 4])
    spawn("fit-transform", "data", "-o", bucket / "out")
    assert [key[:14] for key in sorted(bucket.objects)] == [
        "out/_SUCCESS",
        "out/_featscale",
        "out/k=a/p.csv",
    ]
    spawn("inverse", bucket / "out", "-p", "data.scaler.json", "-o", "back")
    assert Path("back/k=a/p.csv").read_text() == "x\n2.0\n4.0\n"


@pytest.mark.parametrize("reads", [0, 1])
def test_a_refused_read_is_not_blamed_on_the_file(bucket, reads):
    bucket.objects["a.csv"], bucket.most_reads = b"x\n2\n4\n", reads
    error = spawn("fit", bucket / "a.csv", "-p", "s.json", code=1).err
    assert error.startswith("error: cannot read gs://b/a.csv")
    assert "damaged" not in error


@pytest.mark.parametrize(("default", "option"), [(1, ""), (900, "&retry_limit_seconds=1")])
def test_an_unreachable_server_is_given_up(default, option):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        source = url("a.csv", closed.getsockname()[1]) + option
        error = spawn_with_store_limits("fit", source, code=1, _GCS_RETRY_SECONDS=default).err
    assert error.startswith("error: cannot look at gs://b/a.csv")
