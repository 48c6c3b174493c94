"""Integers that spell dates."""

import calendar

import numpy as np
import pytest

from featscale.values.dates import count_dates


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("year", [1900, 2000, 2023, 2024])
def test_a_year_has_as_many_dates_as_days(year):
    numbers = year * 10_000 + np.arange(10_000.0)
    assert count_dates(np.append(numbers, np.nan)) == 365 + calendar.isleap(year)
