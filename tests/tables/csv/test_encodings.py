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
    if encoding != "utf-8":
        assert "--encoding cp1252" in cli(*command, "-o", "out.parquet", code=1).err
        command += "--encoding", "cp1252"
    cli(*command, "-o", "out.parquet")
    assert pq.read_table("out.parquet")["a"].to_pylist()[-2:] == [word, "crème brûlée"]


@pytest.mark.parametrize("in_header", [False, True])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["España", "Åre", "£5"]),
        ("cp1252", ["España"]),
        ("cp1252", ["£5"]),
        ("cp1250", ["Łódź"]),
        ("cp1250", ["Plzeň", "Győr"]),
        ("cp1257", ["Rīga"]),
    ],
)
def test_a_guess_never_changes_text_on_its_way_to_parquet(cli, encoding, words, in_header):
    name, cells = (" ".join(words), ["u"]) if in_header else ("a", words)
    text = text_of([name, *cells, "v"], range(2, 3 + len(cells)), ",")
    command = "fit-transform", write("in.csv", text.encode(encoding)), "-m", "bounds:0:1"
    assert cli(*command).stdout.replace(b".0", b"") == text.encode(encoding)
    result = cli(*command, "-o", "out.parquet", code=None)
    if result.code:
        assert "--encoding" in result.err
        cli(*command, "-o", "out.parquet", "--encoding", encoding)
    assert pq.read_table("out.parquet")[name].to_pylist() == [*cells, "v"]


def test_the_sidecar_remembers_the_encoding_unless_a_file_shows_its_own(cli):
    text = text_of(WESTERN, [2, 6], ",")
    cli("fit", write("in.csv", text.encode("cp850")), "--encoding", "cp850", "-m", "minmax")
    for encoding in ("cp850", "utf-8", "utf-16"):
        write("new.csv", text.encode(encoding))
        cli("transform", "new.csv", "-p", "in.scaler.json", "-o", "out.parquet")
        assert pq.read_table("out.parquet")["Größe"].to_pylist() == WESTERN[1:]
