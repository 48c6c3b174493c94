"""The entry point: start-up, exit codes and completion."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support import COMMAND, spawn, table

from featscale import __version__
from featscale.cli.main import COMMANDS

SCRIPT = Path(sysconfig.get_path("scripts"), "featscale")


def test_help_and_version_import_no_heavy_library():
    calls = [["--help"], ["--version"], *([name, "--help"] for name in COMMANDS)]
    program = (
        "import sys; from featscale.cli.main import run;"
        f"assert not any(run(args) for args in {calls});"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    modules = set(done.stderr.decode().split())
    assert modules & {"typer", "numpy", "pandas", "pyarrow"} == {"typer", "numpy"}


def test_module_and_script_are_one_program():
    script = subprocess.check_output([SCRIPT, "--version"], text=True)
    assert spawn("--version").out == script == f"featscale {__version__}\n"


@pytest.mark.parametrize(
    ("words", "completion"),
    [("fit-", "fit-transform"), ("fit train.csv --meth", "--method"), ("export --to p", "python")],
)
def test_shell_completion(words, completion):
    request = {
        "_FEATSCALE_COMPLETE": "complete_bash",
        "COMP_WORDS": f"featscale {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert spawn(env=os.environ | request).out.split() == [completion]


def test_no_arguments_list_the_commands(cli):
    assert set(COMMANDS) <= set(cli(code=2).err.split())


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["fit", "a.csv", "-j", "0"], 2, "--jobs"),
        (["fit", ""], 2, "a path is empty"),
        (["fit", "ftp://127.0.0.1/a.csv"], 2, "ftp:// is not supported"),
        (["transform", "-", "-p", "-"], 2, "both come from stdin"),
        (["transform", "a.csv", "-p", "s.json"], 1, "s.json does not exist"),
        (["fit", "a\x1b[2J.csv"], 1, "a\\x1b[2J.csv"),
    ],
)
def test_error_is_one_short_message(cli, args, code, message):
    result = cli(*args, code=code)
    assert result.out == ""
    assert result.err.startswith("error: ")
    assert message in result.err
    assert result.err.count("\n") <= 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fitt", 'there is no command called "fitt"\n  Did you mean fit?\n  See featscale --help.'),
        ("fit a --metod x", "fit has no option --metod\n  Did you mean --method?\n  See featscale"),
        ("--bogus", "featscale has no option --bogus\n  See featscale --help."),
        ("fit", "fit needs TRAIN\n  See featscale fit --help."),
        ("check a", "check needs -p (--params)\n"),
        ("check a b -p c", 'check does not expect "b"\n'),
        ("fit a -m", "-m needs a value\n"),
        ("fit a --force=1", "--force takes no value\n"),
        ("export a --to c", '--to takes sql, python or onnx, not "c"\n'),
        ("inverse a -p b --format xl", '--format takes csv or parquet, not "xl"\n'),
        ("inverse a -p b --digits 1.5", '--digits takes a whole number from 1 to 17, not "1.5"\n'),
        ("diff a b --max-shift nan", '--max-shift takes a number of at least 0, not "nan"\n'),
        ("diff a b --json --markdown", "--json and --markdown contradict each other\n"),
    ],
)
def test_a_wrong_command_line_reads_like_any_other_error(cli, line, message):
    assert cli(*line.split(), code=2).err.startswith(f"error: {message}")


def test_fault_shows_a_traceback_only_on_request(cli, monkeypatch):
    monkeypatch.setattr("featscale.jobs.sidecar_file.load", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cli("transform", "a.csv", "-p", "s.json")
    monkeypatch.delenv("FEATSCALE_DEBUG")
    assert "FEATSCALE_DEBUG=1" in cli("transform", "a.csv", "-p", "s.json", code=1).err


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_text_into_a_closed_pipe(option):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run([*COMMAND, option], stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


def test_closed_stderr_sends_no_note_into_the_data():
    table("train.csv", x=[2, 4])
    result = spawn("fit-transform", "train.csv", preexec_fn=lambda: os.close(2))
    assert result.out == "x\n-1.0\n1.0\n"
