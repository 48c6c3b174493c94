"""Whatever a name holds, it is text once the Markdown is rendered."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import table

from featscale.report.markdown import as_markdown
from featscale.report.page import Table
from featscale.report.tone import Tone

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_{}[]<>()#+-.!|~$&@:= a1é", "  ", "``", "&amp;", "<b>", "www.", "http://", "1."]
# What GitHub makes a mention, a reference, an emoji, a formula or a link of, outside code.
GITHUB = r"[@#$]|:\w+:|://|www\."


def rendered(markdown):
    """The kinds of block, and the text of each cell or paragraph."""
    kinds, texts = set(), []
    for token in PARSER.parse(markdown):
        kinds.add(token.tag)
        if token.type == "inline":
            assert {child.type for child in token.children} <= {"text", "code_inline"}
            assert not any(re.search(GITHUB, c.content) for c in token.children if c.type == "text")
            texts.append("".join(child.content for child in token.children))
    return kinds - {""}, texts


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
@example("---")
@example("a\\|b")
@example("__init__")
def test_a_name_stays_text(name):
    page = [Tone.TITLE(name), name, f"see {name}", Table(["a", ">b"], [[name, name]])]
    kinds, texts = rendered(as_markdown(iter(page)))
    assert kinds == {"h3", "p", "table", "thead", "tbody", "tr", "th", "td"}
    name = " ".join(name.split())
    assert texts == [name, name, f"see {name}", "a", "b", name, name]


def test_ordinary_names_and_numbers_are_left_as_they_are():
    line = "debt_ratio, größe (km): -1.5e-7 <0.1% 0.5±0.1 robust+asinh"
    assert as_markdown(iter([line])) == f"{line}\n\n"


@pytest.mark.parametrize(
    "command", ["inspect t.csv", "inspect s.json", "check t.csv -p s.json", "diff s.json s.json"]
)
def test_every_report_keeps_a_name(cli, command):
    name = "<img src=x> |@all|\n**$x$**"
    cli("fit", table("t.csv", **{name: [2, 5, 7]}), "-p", "s.json")
    assert name.replace("\n", "\\n") in rendered(cli(*command.split(), "--markdown").out)[1]
