"""Arrow's clients for S3 and GCS, kept within the limits of those services and of memory."""

import ctypes
import os
import shutil
from collections.abc import Iterable
from functools import cache
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from featscale.errors import FeatscaleError

# Arrow's parts have this one size, and S3 takes 10,000 of them for an object.
_PART_BYTES = 10 << 20
_MOST_S3_BYTES = 10_000 * _PART_BYTES
# S3 copies no larger object in one request.
_MOST_S3_COPY_BYTES = 5 * 10**9
_MOST_UNSENT_BYTES = 4 * _PART_BYTES
# Arrow allows 3 s, and a store can be silent for longer while it copies or joins parts.
_S3_SILENT_SECONDS = 60
# Arrow's own limit is 15 minutes.
_GCS_RETRY_SECONDS = 15


@cache
def connect(url: str) -> Any:
    import pyarrow as pa
    from pyarrow.fs import FileSystem

    if url.startswith("gs:") and "retry_limit_seconds=" not in url:
        url += f"{'&' if '?' in url else '?'}retry_limit_seconds={_GCS_RETRY_SECONDS}"
    try:
        client = FileSystem.from_uri(url)[0]
    except pa.ArrowInvalid:
        # Arrow's own message would repeat the URL, credentials included.
        raise FeatscaleError(
            "an object storage URL cannot be parsed",
            "Check its options, and give credentials through the environment instead.",
        ) from None
    return _patient_s3(url, client.region) if url.startswith("s3:") else client


def _patient_s3(url: str, region: str) -> Any:
    """The client for this URL, made anew because no URL can set its time limit."""
    from pyarrow.fs import AwsStandardS3RetryStrategy, S3FileSystem

    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query))
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3", os.environ.get("AWS_ENDPOINT_URL"))
    return S3FileSystem(
        access_key=unquote(parts.username) if parts.username else None,
        secret_key=unquote(parts.password or "") if parts.username else None,
        region=region,
        scheme=options.get("scheme"),
        endpoint_override=options.get("endpoint_override", endpoint),
        request_timeout=_S3_SILENT_SECONDS,
        retry_strategy=AwsStandardS3RetryStrategy(max_attempts=5),
        tls_ca_file_path=options.get("tls_ca_file_path"),
    )


def check_size(url: str, name: str, size: int) -> None:
    """Refuse an object that the store at `url` would not take."""
    if url.startswith("s3:") and size > _MOST_S3_BYTES:
        raise FeatscaleError(
            f"{name} would pass the limit of {_MOST_S3_BYTES // 10**9} GB for one S3 object",
            "Split the input into a directory of smaller files, or write to a local path.",
        )


class Upload:
    """Arrow queues parts without a limit, so this waits for the link after every few."""

    def __init__(self, url: str, path: str, name: str) -> None:
        self._url, self._name = url, name
        self._size = self._unsent = 0
        self._stream = connect(url).open_output_stream(path, compression=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, data: Any) -> None:
        size = memoryview(data).nbytes
        check_size(self._url, self._name, self._size + size)
        self._stream.write(data)
        self._size += size
        self._unsent += size
        if self._unsent >= _MOST_UNSENT_BYTES:
            self._stream.flush()
            self._unsent = 0

    def writelines(self, buffers: Iterable[Any]) -> None:
        for data in buffers:
            self.write(data)

    def close(self) -> None:
        self._stream.close()


def copy(url: str, old: str, new: str) -> None:
    """If it fails, the object `new` stays as it was."""
    store = connect(url)
    if url.startswith("gs:") or store.get_file_info(old).size <= _MOST_S3_COPY_BYTES:
        store.copy_file(old, new)
        return
    with store.open_input_file(old) as source:
        target = Upload(url, new, new)
        try:
            shutil.copyfileobj(source, target, _PART_BYTES)
        except BaseException:
            # pyarrow cannot abort an upload, and completes it once the stream is collected.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(target))
            raise
        target.close()
