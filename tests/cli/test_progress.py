"""The progress bar is drawn on a terminal, and nowhere else."""

import pytest
from support import table

ARGS = ("fit-transform", "train.csv", "-j", 1)
HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


@pytest.fixture(autouse=True)
def slow_run(monkeypatch, blocks, workplace):
    """Any run counts as long enough for a bar."""
    monkeypatch.setattr("featscale.cli.console._PATIENCE_SECONDS", 0)
    table("train.csv", x=range(500))
    blocks(200)


def test_bar_is_drawn_and_gone_before_the_notes(cli, on_terminal):
    shown, rows = on_terminal(*ARGS)
    bar, _, notes = shown.rpartition(SHOW_CURSOR)
    assert HIDE_CURSOR in bar
    assert "%" in bar
    assert "saved train.scaler.json" in notes
    assert rows == cli(*ARGS).out


def test_bar_is_gone_before_an_error(on_terminal):
    table("train.csv", x=[*range(500), "12k"])
    shown, _ = on_terminal(*ARGS, code=1)
    assert shown.index(SHOW_CURSOR) < shown.index("error:")


def test_quiet_run_shows_nothing(on_terminal):
    assert on_terminal(*ARGS, "-q")[0] == ""


def test_no_bar_among_rows_on_the_same_screen(on_terminal):
    assert "\x1b" not in on_terminal(*ARGS, streams=("stdout", "stderr"))[0]


def test_no_bar_for_a_short_run(on_terminal, monkeypatch):
    monkeypatch.setattr("featscale.cli.console._PATIENCE_SECONDS", 3600)
    assert "\x1b" not in on_terminal(*ARGS)[0]


def test_no_bar_in_a_file_even_if_colour_is_forced(cli, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert not {"\x1b", "\r", "%"} & set(cli(*ARGS).err)
