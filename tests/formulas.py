"""Each step as docs/methods.md states it, in plain NumPy and SciPy."""

import numpy as np
from scipy import linalg, stats


def fitted_chain(method, train, weights):
    """A function of rows × columns, fitted on `train`."""
    steps = []
    for name, *args in (call.split(":") for call in method.split("+")):
        steps.append(_fitted_step(name, args, train, weights))
        train = steps[-1](train)

    def apply(x):
        for step in steps:
            x = step(x)
        return x

    return apply


def _fitted_step(name, args, train, weights):
    if name == "zca":
        covariance = np.cov(train.T, aweights=weights, bias=True)
        mean = np.average(train, axis=0, weights=weights)
        return lambda x: (x - mean) @ linalg.inv(linalg.sqrtm(covariance))
    if order := {"l1": 1, "l2": 2, "linf": np.inf}.get(name):
        return lambda x: x / np.linalg.norm(np.nan_to_num(x), order, axis=1, keepdims=True)

    def column(t, x):
        known = ~np.isnan(t)
        return _formula(name, args, t[known], weights[known], x)

    return lambda x: np.column_stack(list(map(column, train.T, x.T, strict=True)))


def _formula(name, args, t, weights, x):
    """`t` has one column's training values."""
    mean = np.average(t, weights=weights)
    std = np.sqrt(np.average((t - mean) ** 2, weights=weights))

    def limits(*usual):
        return list(map(float, args or usual))

    def robust(low, high):
        return (x - np.median(t)) / np.ptp(np.percentile(t, [low, high]))

    match name:
        case "standard":
            return (x - mean) / (t.std(ddof=1) if args else std)
        case "minmax":
            low, high = limits(0, 1)
            return low + (high - low) * (x - t.min()) / np.ptp(t)
        case "bounds":
            low, high = limits()
            return (x - low) / (high - low)
        case "robust":
            return robust(*limits(25, 75))
        case "maxabs":
            return x / abs(t).max()
        case "meannorm":
            return (x - mean) / np.ptp(t)
        case "divstd":
            return x / std
        case "divrange":
            return x / np.ptp(t)
        case "decimal":
            return x / 10 ** len(str(int(abs(t).max())).lstrip("0"))
        case "tanh":
            return (np.tanh(0.01 * (x - mean) / std) + 1) / 2
        case "logistic":
            return 1 / (1 + np.exp((mean - x) / std))
        case "squash":
            return robust(25, 75) / np.sqrt(1 + (robust(25, 75) / 3) ** 2)
        case "log" | "log1p" | "sqrt" | "cbrt" | "asinh":
            return getattr(np, name)(x)
        case "boxcox" | "yeojohnson":
            power = getattr(stats, name)
            t, exponent = power(t)
            return (power(x, exponent) - t.mean()) / t.std()
        case "quantile":
            # Interpolating from both sides gives tied values the middle of their ranks.
            knots, ranks = np.sort(t), np.linspace(0, 1, len(t))
            rank = (np.interp(x, knots, ranks) + np.interp(-x, -knots[::-1], ranks[::-1])) / 2
            rank = np.select([x == knots[0], x == knots[-1]], [0, 1], rank)
            return stats.norm.ppf(rank.clip(1e-7, 1 - 1e-7)) if args else rank
        case "winsorize":
            return x.clip(*np.percentile(t, limits(1, 99)))
        case "fill":
            value = {"mean": mean, "median": np.median(t)}.get(args[0], args[0])
            return np.where(np.isnan(x), float(value), x)
    raise AssertionError(f"{name} has no formula")
