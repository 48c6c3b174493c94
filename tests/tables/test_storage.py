"""S3, against moto's server on the loopback interface."""

import itertools
import logging
import os
import re
import socket
import threading
import time
from pathlib import Path

import boto3
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from moto.server import DomainDispatcherApplication, create_backend_app
from support import read_json, spawn, spawn_with_store_limits, table
from werkzeug import Request, Response
from werkzeug.serving import make_server

from featscale.tables import store
from featscale.tables.location import Location

KEY, SECRET = "dummykey", "dummysecret"
FRAME = pd.DataFrame({"x": np.random.default_rng(3).normal(size=600), "k": list("ab") * 300})
_serial = itertools.count()


# Each sees every request first, and may answer in moto's place.
_interceptors = []
DENIED = Response("<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", 403)


@pytest.fixture
def intercept():
    yield _interceptors.append
    _interceptors.clear()


@pytest.fixture(scope="module")
def s3():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    moto = DomainDispatcherApplication(create_backend_app)

    def application(environ, start_response):
        request = Request(environ)
        answer = next(filter(None, (each(request) for each in _interceptors)), None)
        if answer:
            request.get_data()
        return (answer or moto)(environ, start_response)

    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    endpoint = f"http://127.0.0.1:{server.port}"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        # Given an endpoint, Arrow does not ask Amazon for the bucket's region.
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        yield boto3.client("s3", endpoint_url=endpoint)
    server.shutdown()


class Bucket:
    def __init__(self, s3):
        self.s3, self.name = s3, f"bucket{next(_serial)}"
        s3.create_bucket(Bucket=self.name)

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.s3.put_object(Bucket=self.name, Key=key, Body=content)

    def upload(self):
        for key, content in local_files().items():
            self.put(key, content)

    def objects(self):
        listed = self.s3.list_objects_v2(Bucket=self.name).get("Contents", [])
        keys = [entry["Key"] for entry in listed if not entry["Key"].endswith("/")]
        return {key: self.s3.get_object(Bucket=self.name, Key=key)["Body"].read() for key in keys}


@pytest.fixture
def bucket(s3):
    return Bucket(s3)


def local_files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", ["csv", "csv.gz", "parquet"])
def test_file_and_sidecar_match_the_local_ones(cli, bucket, blocks, kind):
    train, out, back = (f"{name}.{kind}" for name in ("train", "out", "back"))
    FRAME.to_parquet(train) if kind == "parquet" else FRAME.to_csv(train, index=False)
    bucket.upload()
    blocks(5000)
    for at in (Path(), bucket):
        cli("fit-transform", at / train, "-m", "robust", "-o", at / out, "-j", 1)
        cli("inverse", at / out, "-p", at / "train.scaler.json", "-o", at / back, "-j", 1)
    assert bucket.objects() == local_files()


def test_worker_processes_read_the_store(cli, bucket, blocks):
    FRAME.to_csv("train.csv", index=False)
    bucket.upload()
    blocks(3000)
    result = spawn("fit-transform", bucket / "train.csv", "-j", 2, "-q")
    assert (result.out, result.err) == (cli("fit-transform", "train.csv", "-j", 1).out, "")


def test_worker_processes_write_to_the_store(cli, bucket, blocks):
    FRAME.to_csv("train.csv", index=False)
    blocks(3000)
    spawn("fit-transform", "train.csv", "-j", 2, "-o", bucket / "out.csv")
    assert bucket.objects() == {"out.csv": cli("fit-transform", "train.csv", "-j", 1).stdout}


@pytest.mark.parametrize("source", ["data", "data/k=?/*.parquet"])
def test_dataset_matches_the_local_one(cli, bucket, source):
    FRAME.to_parquet("data", partition_cols=["k"])
    bucket.upload()
    for at in (Path(), bucket):
        cli("fit-transform", at / source, "--by", "k", "-p", at / "s.json", "-o", at / "out")
    assert bucket.objects() == local_files() | {"out/_SUCCESS": b""}


def test_cluster_reads_and_writes_the_store(cli, bucket):
    FRAME.to_parquet("data", partition_cols=["k"])
    bucket.upload()
    with LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        processes=False,
        n_workers=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        remote = ("--scheduler", cluster.scheduler_address)
        cli("fit-transform", bucket / "data", "-o", bucket / "out", *remote)
    cli("fit-transform", "data", "-o", "out")
    assert bucket.objects() == local_files() | {"out/_SUCCESS": b""}


def test_only_our_own_directory_is_replaced(cli, bucket):
    bucket.put("data/a.csv", "x\n2\n4\n")
    args = ("fit-transform", bucket / "data", "-o", bucket / "out")
    cli(*args)
    cli(*args, "--format", "parquet")
    before = bucket.objects()
    success, marker, part = (key for key in before if key.startswith("out/"))
    assert (success, marker[:14], part) == ("out/_SUCCESS", "out/_featscale", "out/a.parquet")
    bucket.put("out/notes.txt", "mine")
    assert "did not write" in cli(*args, code=1).err
    assert bucket.objects() == before | {"out/notes.txt": b"mine"}


@pytest.mark.parametrize(("source", "output"), [("data/b.csv", "out.csv"), ("data", "out")])
def test_failed_run_changes_no_object(cli, bucket, source, output):
    bucket.put("data/a.csv", "x\n2\n4\n")
    bucket.put("data/b.csv", "x\n5\n7\n")
    args = (bucket / source, "-p", bucket / "s.json", "-o", bucket / output)
    cli("fit-transform", *args)
    bucket.put("data/b.csv", "x\n5\n12k\n")
    before = bucket.objects()
    assert f"{bucket / 'data/b.csv'}, line 3" in cli("transform", *args, code=1).err
    assert bucket.objects() == before


def test_guards_hold_on_the_store(cli, bucket):
    for key in ("train.csv", "test.csv"):
        bucket.put(key, "x\n2\n4\n")
    train, params = bucket / "train.csv", ("-p", bucket / "s.json")
    cli("fit", train, *params)
    assert "held out" in cli("fit", bucket / "test.csv", *params, code=1).err
    assert "also an input" in cli("transform", train, *params, "-o", train, code=2).err


def test_missing_object_and_bucket_are_named(cli, bucket):
    assert f"{bucket / 'a.csv'} does not exist" in cli("fit", bucket / "a.csv", code=1).err
    bucket.put("a.csv", "x\n2\n4\n")
    error = cli("fit", bucket / "a.csv", "-p", "s3://absent/s.json", code=1).err
    assert error.startswith("error: cannot write s3://absent/s.json")


def test_credentials_reach_no_message_or_sidecar(cli, bucket):
    bucket.put("a.csv", "x\n2\n4\n")
    url = f"s3://{KEY}:{SECRET}@{bucket.name}"
    results = [
        cli("fit-transform", f"{url}/a.csv", "-p", "s.json", "-o", f"{url}/out.csv"),
        cli("fit", f"{url}/absent.csv", code=1),
        cli("fit", f"{url}/a.csv", f"{url}/b.csv", code=2),
        cli("fit", f"{url}/a.csv?unknown=1", code=1),
        cli("fit-transform", f"{url}/a.csv", "-o", f"{url}/s.json", code=2),
        cli("transform", f"{url}/a.csv", f"{url}/b.csv", "-p", "s.json", code=2),
        cli("fit-transform", "a.csv", "-o", f"s3://{KEY * 8}:{SECRET}@b/s.json", code=2),
    ]
    assert read_json("s.json")["source"]["path"] == bucket / "a.csv"
    for text in [Path("s.json").read_text(), *(result.err for result in results)]:
        assert KEY not in text
        assert SECRET not in text


@pytest.mark.parametrize(
    ("url", "name", "store"),
    [
        ("gs://b/data/", "gs://b/data/", "gs://b"),
        ("s3://id:se/cret@b/a.csv?region=x", "s3://b/a.csv", "s3://id:se/cret@b?region=x"),
        ("s3://b/year=202?/month=1", "s3://b/year=202?/month=1", "s3://b"),
        ("s3://b/at=12:00/me@home.csv", "s3://b/at=12:00/me@home.csv", "s3://b"),
    ],
)
def test_url_is_split_without_contacting_anything(url, name, store):
    location = Location.of(url)
    assert (location.name, location.store) == (name, store)


@pytest.mark.parametrize("source", ["all/out", "all/out/k=a", "all/out/*/*.csv", "all"])
def test_our_own_dataset_is_read_only_when_it_is_whole(cli, bucket, source):
    bucket.put("data/k=a/p.csv", "x\n2\n4\n")
    cli("fit-transform", bucket / "data", "-o", bucket / "all/out")
    cli("fit", bucket / source, "-p", "s.json")
    bucket.s3.delete_object(Bucket=bucket.name, Key="all/out/_SUCCESS")
    assert "has no _SUCCESS" in cli("fit", bucket / source, "-p", "s.json", code=1).err


def test_part_of_a_delta_table_is_refused(cli, bucket):
    bucket.put("t/_delta_log/00000000000000000000.json", "{}")
    bucket.put("t/k=a/p.csv", "x\n2\n4\n")
    assert "Delta table" in cli("fit", bucket / "t/k=a", "-p", "s.json", code=1).err


def is_copy(request):
    return "x-amz-copy-source" in request.headers


def is_part(request):
    """A part that holds data."""
    return "partNumber" in request.args and request.content_length != 0


def test_writing_waits_for_slow_parts(cli, bucket, intercept, monkeypatch):
    monkeypatch.setattr(store, "_MOST_UNSENT_BYTES", 1)
    waiting, crowds = [], []

    def slow(request):
        if is_part(request):
            waiting.append(request)
            time.sleep(0.3)
            crowds.append(len(waiting))
            waiting.remove(request)

    intercept(slow)
    rows = {"x": range(320), "text": ["u" * 100_000] * 320}
    cli("fit-transform", table("train.csv", **rows), "-j", 1, "-o", bucket / "out.csv")
    assert crowds == [1] * 4
    assert bucket.objects() == {"out.csv": cli("fit-transform", "train.csv", "-j", 1).stdout}


def test_a_store_may_be_silent_while_it_copies(cli, bucket, intercept):
    copies = []

    def slow(request):
        if is_copy(request):
            copies.append(request)
            time.sleep(4.5 if len(copies) == 1 else 0)  # Arrow's default gives up after 3 s.

    intercept(slow)
    cli("fit-transform", table("train.csv", x=[2, 4]), "-o", bucket / "out.csv")
    assert len(copies) == 1


def test_a_url_may_give_the_server_the_region_and_the_key(cli, bucket, intercept, monkeypatch):
    bucket.put("a.csv", "x\n2\n4\n")
    server, signatures = os.environ["AWS_ENDPOINT_URL"].removeprefix("http://"), []
    intercept(lambda request: signatures.append(request.headers["Authorization"]))
    options = f"scheme=http&endpoint_override={server}&region=eu-west-1"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        cli("fit", f"s3://other%2Bkey:a%2Fb@{bucket.name}/a.csv?{options}", "-p", "s.json")
    assert re.search(r"Credential=other\+key/\d+/eu-west-1/", signatures[0])


@pytest.mark.parametrize("failing", [is_copy, is_part])
def test_a_failed_copy_or_part_keeps_the_earlier_object(cli, bucket, intercept, failing):
    bucket.put("out.csv", "earlier")
    intercept(lambda request: failing(request) and DENIED)
    command = "fit-transform", table("train.csv", x=[2, 4]), "-o", bucket / "out.csv"
    assert f"cannot write {bucket / 'out.csv'}" in cli(*command, code=1).err
    assert bucket.objects() == {"out.csv": b"earlier"}
    assert os.listdir() == ["train.csv"]


@pytest.mark.parametrize("broken", ["first read", "second read", "part"])
def test_a_large_copy_that_fails_keeps_the_earlier_object(
    cli, bucket, intercept, monkeypatch, broken
):
    rows = {"x": range(110), "text": ["u" * 100_000] * 110}
    command = "fit-transform", table("train.csv", **rows), "-j", 1, "-o", bucket / "out.csv"
    bucket.put("out.csv", "earlier")

    def fail(request):
        if broken == "part":
            return is_part(request) and request.path.endswith("/out.csv") and DENIED
        return request.range and bool(request.range.ranges[0][0]) == ("second" in broken) and DENIED

    intercept(fail)
    # In a process of its own, so that Arrow can complete the upload if it is collected.
    assert "cannot write" in spawn_with_store_limits(*command, code=1, _MOST_S3_COPY_BYTES=0).err
    assert bucket.objects() == {"out.csv": b"earlier"}

    monkeypatch.setattr(store, "_MOST_S3_COPY_BYTES", 0)
    _interceptors[:] = [lambda request: is_copy(request) and DENIED]
    cli(*command)
    assert bucket.objects()["out.csv"].count(b"\n") == 111


def test_a_dataset_whose_copy_fails_is_said_to_be_incomplete(cli, bucket, intercept):
    table("data/a.csv", x=[2, 4])
    command = "fit-transform", "data", "-o", bucket / "out"
    cli(*command)
    intercept(lambda request: is_copy(request) and request.path.endswith("a.csv") and DENIED)
    assert f"{bucket / 'out'} is incomplete" in cli(*command, code=1).err
    assert "has no _SUCCESS" in cli("fit", bucket / "out", "-p", "s.json", code=1).err


@pytest.mark.parametrize(("source", "output"), [("data/a.csv", "out.csv"), ("data", "out")])
def test_a_denied_delete_is_found_before_anything_changes(cli, bucket, intercept, source, output):
    table("data/a.csv", x=[2, 4])
    command = "fit-transform", source, "-p", "s.json", "-o", bucket / output
    cli(*command)
    table("data/a.csv", x=[2, 4, 9])
    before = bucket.objects(), local_files()
    intercept(lambda request: (request.method == "DELETE" or "delete" in request.args) and DENIED)
    error = cli(*command, code=1).err
    (left,) = bucket.objects().keys() - before[0].keys()
    assert error.startswith(f"error: cannot delete {bucket / left}: ")
    assert "s3:DeleteObject" in error
    assert (bucket.objects(), local_files()) == (before[0] | {left: b""}, before[1])


@pytest.mark.parametrize(("source", "output"), [("data/a.csv", "out.csv"), ("data", "out")])
def test_an_input_over_the_size_limit_is_refused_before_any_upload(
    cli, bucket, intercept, monkeypatch, source, output
):
    monkeypatch.setattr(store, "_MOST_S3_BYTES", 1000)
    table("data/a.csv", x=range(1000))
    intercept(lambda request: request.method not in ("HEAD", "GET") and DENIED)
    error = cli("fit-transform", source, "-o", bucket / output, code=1).err
    assert "the output of data/a.csv would pass the limit" in error


@pytest.mark.parametrize(
    "command",
    [
        ["transform", "out.csv.gz"],
        ["transform", "out.parquet"],
        ["transform", "out.csv", "--digits", 1],
        ["transform", "out.csv", "--out-of-range", "drop"],
        ["inverse", "out.csv"],
    ],
)
def test_a_large_input_may_have_a_small_output(cli, bucket, monkeypatch, command):
    cli("fit", table("train.csv", x=[0, 0.5]), "-m", "minmax")
    monkeypatch.setattr(store, "_MOST_S3_BYTES", 9000)
    verb, output, *options = command
    table("new.csv", x=["2.00000000000"] * 1000)
    cli(verb, "new.csv", "-p", "train.scaler.json", "-o", bucket / output, *options)


def test_an_output_stops_as_it_passes_the_size_limit(cli, bucket, monkeypatch):
    monkeypatch.setattr(store, "_MOST_S3_BYTES", 5000)
    bucket.put("out.csv", "earlier")
    command = "fit-transform", table("train.csv", x=range(1000)), "-o", bucket / "out.csv"
    assert f"{bucket / 'out.csv'} would pass the limit" in cli(*command, code=1).err
    assert bucket.objects() == {"out.csv": b"earlier"}


def test_local_held_out_data_does_not_replace_a_sidecar_in_the_store(cli, bucket):
    train, test = table("data/train/p.csv", x=[2, 4]), table("data/test/p.csv", x=[5, 9])
    cli("fit", train, "-p", bucket / "s.json")
    assert "held out by name" in cli("fit", test, "-p", bucket / "s.json", code=1).err
    for rows in ([5, 9], [5, 9, 20]):
        cli("fit", table(test, x=rows), "-p", bucket / "own.json")


def test_a_project_below_a_test_folder_refits_its_sidecar_in_the_store(cli, bucket, monkeypatch):
    table("ab_test/train.csv", x=[2, 4])
    monkeypatch.chdir("ab_test")
    for _ in range(2):
        cli("fit", "train.csv", "-p", bucket / "s.json")
    assert b'"path": "train.csv"' in bucket.objects()["s.json"]


def test_a_file_is_not_written_to_a_folder_or_a_bucket(cli, bucket):
    data = table("train.csv", x=[2, 4])
    for option, place in (("-o", bucket / "results/"), ("-p", f"s3://{bucket.name}")):
        error = cli("fit-transform", data, option, place, code=1).err
        assert f"cannot write {place}: it is a directory" in error
    assert not bucket.objects()


def test_a_folder_may_be_named_with_a_slash(cli, bucket):
    bucket.put("data/a.csv", "x\n2\n4\n")
    cli("fit-transform", bucket / "data/", "-o", bucket / "out/")
    assert bucket.objects()["out/a.csv"] == b"x\n-1.0\n1.0\n"
    assert "replaced" not in cli("fit", bucket / "data").err


def test_an_empty_part_of_a_path_is_named(cli, bucket):
    for key in ("data/a.csv", "data/_logs//run.txt"):
        bucket.put(key, "x\n2\n4\n")
    cli("fit", bucket / "data")
    bucket.put("data//b.csv", "x\n2\n4\n")
    assert "data//b.csv has two slashes" in cli("fit", bucket / "data", code=1).err
    assert "names no bucket" in cli("fit", "s3://", code=2).err


def test_data_that_was_written_without_its_sidecar_is_named(cli, bucket, intercept):
    intercept(lambda request: is_copy(request) and DENIED)
    command = "fit-transform", table("train.csv", x=[2, 4]), "-o", "out.csv"
    assert "out.csv is already written" in cli(*command, "-p", bucket / "s.json", code=1).err
