"""Automatic selection: which surveyed columns are quantities."""

import re
from dataclasses import dataclass

from featscale.engine.survey import Survey
from featscale.errors import CellError, FeatscaleError, quote
from featscale.names import words
from featscale.tables.blocks import NOT_A_NUMBER
from featscale.tables.source import Source
from featscale.values.numbers import TRUTHS, has_other_marks, looks_numeric, marks_option, way_out

_INDEX = re.compile(r"\s*|Unnamed: \d+(\.\d+)?|__index_level_\d+__")
_IDENTIFIERS = {"id", "uid", "uuid", "guid"}


@dataclass(frozen=True)
class Verdict:
    # Why the column is left alone; None if it is scaled.
    reason: str | None = None
    # What stops a fit. `inspect` shows the reason instead.
    error: FeatscaleError | None = None


class Judge:
    def __init__(self, source: Source, survey: Survey) -> None:
        self._source = source
        self._facts = survey.facts
        self._position = {name: i for i, name in enumerate(survey.reader.columns)}
        m = survey.basics.moments
        self._count, self._min, self._max = (v[:, 0].tolist() for v in (m.count, m.min, m.max))

    def is_boolean(self, name: str) -> bool:
        column = self._position[name]
        examples = self._facts.first_text.get(column, ("", [""]))[1]
        spelt = not self._count[column] and all(e.strip().lower() in TRUTHS for e in examples)
        return spelt or self._source.passed_over.get(name) == "boolean"

    def named(self, name: str) -> Verdict:
        """For a column that must be scaled."""
        column, owner = self._position[name], self._source.location.name
        if self._facts.text[column]:
            return self._bad_cell(name, "Or leave the column alone with -x.")
        if column in self._facts.first_infinite:
            return Verdict(
                "an infinite value, which would stop fit", self._facts.first_infinite[column]
            )
        if not self._count[column]:
            return Verdict(
                "no values", FeatscaleError(f"{owner}, column {quote(name)} has no values")
            )
        if (header := self._source.files[0].repeated.get(name)) is not None:
            return Verdict("its name appears twice", repeated_column(owner, header))
        return Verdict()

    def automatic(self, name: str) -> Verdict:
        column, facts = self._position[name], self._facts
        count, text = self._count[column], int(facts.text[column])
        if _INDEX.fullmatch(self._source.files[0].repeated.get(name, name)):
            return Verdict("an index" if count or text else "no values")
        if not count and not text:
            return Verdict("no values")
        if count and not facts.fractional[column]:
            spelt = words(name)
            if _IDENTIFIERS.intersection(spelt[:1] + spelt[-1:]):
                return Verdict("an identifier")
            if facts.zero_padded[column]:
                return Verdict("codes with leading zeros")
            if facts.huge[column]:
                return Verdict("integers beyond 2^53")
            if not text and self._min[column] >= 0 and self._max[column] <= 1:
                return Verdict("only 0 and 1")
        if text and count < 9 * text:
            return self._wordy(name)
        return self.named(name)

    def _wordy(self, name: str) -> Verdict:
        column = self._position[name]
        examples = self._facts.first_text[column][1]
        first = quote(examples[0].strip())
        if all(map(has_other_marks, examples)):
            if re.search("[.,]", examples[0]) and not self._source.files[0].notation.settled:
                return self._bad_cell(name, "Or leave the column alone with -x.")
            return Verdict(f"written like {first} (pass {marks_option(examples[0])})")
        if 2 * sum(map(looks_numeric, examples)) > len(examples):
            return Verdict(f"not plain numbers, such as {first}")
        if self._count[column] >= self._facts.text[column]:
            return Verdict(f"numbers mixed with text, such as {first} (missing? --na)")
        return Verdict("boolean" if self.is_boolean(name) else "text")

    def _bad_cell(self, name: str, advice: str) -> Verdict:
        place, examples = self._facts.first_text[self._position[name]]
        error = CellError(0, 0, NOT_A_NUMBER, f"{way_out(examples[0])}\n{advice}")
        reason = f"{quote(examples[0])} is not a number, which would stop fit"
        return Verdict(reason, error.at(place, name, examples[0]))


def repeated_column(owner: str, header: str) -> FeatscaleError:
    return FeatscaleError(
        f"{owner} has more than one column called {quote(header)}",
        "Rename one, so that a sidecar can tell them apart.",
    )
