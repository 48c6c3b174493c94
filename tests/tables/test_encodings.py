import pyarrow.parquet as pq
import pytest
from support import write

from featscale.tables.compression import CHUNK

WESTERN, JAPANESE = ["Größe", "München", "São Paulo"], ["名前", "東京ポスト", "大阪の表示"]


def text_of(words, values, delimiter):
    return "".join(f"{w}{delimiter}{x}\r\n" for w, x in zip(words, ["x", *values], strict=True))


@pytest.mark.parametrize(
    ("encoding", "words", "delimiter"),
    [
        ("utf-8", JAPANESE, ","),
        ("cp1252", WESTERN, ";"),
        ("cp1251", ["город", "Москва", "Казань"], ";"),
        ("shift_jis", JAPANESE, ","),
        # The second byte of ポ is a pipe.
        ("shift_jis", JAPANESE, "|"),
        # In UTF-16 these hold the bytes of a line feed, a comma and a quote.
        ("utf-16", ["a", "上Ċ", "ĬĢ"], ","),
        ("utf-16-be", WESTERN, "\t"),
        ("utf-32", WESTERN, ","),
    ],
)
def test_the_encoding_is_found_and_kept(cli, blocks, encoding, words, delimiter):
    blocks(16)
    write("in.csv", text_of(words, [2, 6], delimiter).encode(encoding))
    command = "fit-transform", "in.csv", "-m", "minmax", "-j", 1
    assert cli(*command).stdout == text_of(words, [0.0, 1.0], delimiter).encode(encoding)
    cli(*command, "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pydict() == {words[0]: words[1:], "x": [0, 1]}


def test_a_guess_is_told_and_can_be_overridden(cli):
    write("in.csv", text_of(WESTERN, [2, 6], ",").encode("cp850"))
    assert "--encoding overrides" in cli("fit", "in.csv").err
    assert "Größe" in cli("fit", "in.csv", "--encoding", "cp850").err


def test_a_cell_in_another_encoding_is_named(cli):
    write("in.csv", "a,x\nu,2\ncafé,6\n".encode("latin-1"))
    result = cli("fit-transform", "in.csv", "--encoding", "utf-8", "-o", "out.parquet", code=1)
    assert 'line 3, column "a"' in result.err


@pytest.mark.parametrize(
    ("encoding", "offset"),
    # The last character lies across the end of the first chunk.
    [("latin-1", CHUNK + 5000), ("utf-8", CHUNK + 5000), ("utf-8", CHUNK - 1)],
)
def test_the_first_accent_may_come_late(cli, encoding, offset):
    top = "x,a\n" + f"2,{'u' * 1000}\n" * 1000 + "2,"
    word = "u" * (offset - len(top) - 3) + "café"
    write("in.csv", f"{top}{word}\n6,crème brûlée\n".encode(encoding))
    command = "fit-transform", "in.csv", "-m", "minmax"
    assert cli(*command).stdout.endswith(f"{word}\n1.0,crème brûlée\n".encode(encoding))
    cli(*command, "-o", "out.parquet")
    assert pq.read_table("out.parquet")["a"].to_pylist()[-2:] == [word, "crème brûlée"]
