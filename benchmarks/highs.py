"""The baseline for the engine's benchmarks: bounds on the ACE from HiGHS.

    python highs.py TABLE.csv [SECONDS]

reads a table with the columns z,x,y,n and integer levels, and prints the lower bound,
the upper bound and the processor seconds that they took, without start-up or reading.
After SECONDS of processor time it is stopped by SIGPROF. It needs numpy and highspy.
"""

import signal
import sys
import time

import highspy
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

TOLERANCE = 1e-7


def read_shares(path: str) -> Floats:
    """Return P(x, y | z), indexed by z, x and y."""
    rows = np.loadtxt(path, delimiter=",", skiprows=1, dtype=np.int64, ndmin=2)
    counts = np.zeros(rows[:, :3].max(axis=0) + 1)
    np.add.at(counts, tuple(rows[:, :3].T), rows[:, 3])
    shares: Floats = counts / counts.sum(axis=(1, 2), keepdims=True)
    return shares


def profile_cells(shares: Floats) -> tuple[Integers, Floats]:
    """List the joint values of the potential outcomes that no arm rules out.

    Each has its cell within an arm under every treatment, and its effect.
    """
    arms, treatments, outcomes = shares.shape
    levels = np.indices((outcomes,) * treatments).reshape(treatments, -1).T
    cells = levels + outcomes * np.arange(treatments)
    for occupied in shares.reshape(arms, -1) > 0:
        if not occupied.all():
            cells = cells[occupied[cells].any(axis=1)]
    return cells, (cells[:, -1] % outcomes - cells[:, 0]).astype(np.float64)


def equalities(rhs: Floats) -> highspy.Highs:
    """Return a silent model with these rows and no columns."""
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    nothing = np.zeros(0, np.int32)
    model.addRows(len(rhs), rhs, rhs, 0, np.zeros(len(rhs), np.int32), nothing, np.zeros(0))
    return model


def add_columns(model: highspy.Highs, costs: Floats, rows: Integers, value: float) -> None:
    """Add a column for each line of rows, with one value in all of them."""
    count, length = rows.shape
    starts = np.arange(count, dtype=np.int32) * length
    entries = rows.ravel().astype(np.int32)
    model.addCols(count, costs, np.zeros(count), np.full(count, np.inf),
                  rows.size, starts, entries, np.full(rows.size, value))


def by_transport(shares: Floats, cells: Integers, costs: Floats) -> float:
    """Minimise over the law of the profiles, which each arm transports to its cells."""
    arms, profiles = len(shares), len(cells)
    by_arm = shares.reshape(arms, -1)
    model = equalities(np.concatenate([np.zeros(arms * profiles), shares.ravel()]))
    supplies = np.arange(arms * profiles).reshape(arms, profiles)
    add_columns(model, costs, supplies.T, -1)
    arm, profile, treatment = np.nonzero(by_arm[:, cells])
    demands = arms * profiles + arm * by_arm.shape[1] + cells[profile, treatment]
    add_columns(model, np.zeros(len(arm)), np.column_stack([supplies[arm, profile], demands]), 1)
    model.run()
    if model.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        sys.exit("no population fits the table")
    return float(model.getObjectiveValue())


def by_generation(shares: Floats, cells: Integers, costs: Floats) -> float:
    """Minimise over response types, generated as the duals ask for them."""
    occupied = shares.reshape(len(shares), -1) > 0
    rhs = shares.ravel()[occupied.ravel()]
    row_of = np.cumsum(occupied).reshape(occupied.shape) - 1
    model = equalities(rhs)
    model.setOptionValue("simplex_strategy", 4)  # primal: new columns keep the basis feasible
    add_columns(model, np.full(len(rhs), 1e3), np.arange(len(rhs))[:, None], 1)
    prices = np.full(occupied.shape, -np.inf)
    while True:
        model.run()
        solution = model.getSolution()
        prices[occupied] = solution.row_dual
        gains = prices[:, cells[:, 0]]
        for other in cells.T[1:]:
            np.maximum(gains, prices[:, other], out=gains)
        reduced = costs - gains.sum(axis=0)
        improving = np.flatnonzero(reduced < -TOLERANCE)
        if len(improving) == 0:
            break
        best = improving[np.argsort(reduced[improving])[:len(rhs)]]
        taken = cells[best, prices[:, cells[best]].argmax(axis=2)]
        add_columns(model, costs[best], np.take_along_axis(row_of, taken, axis=1).T, 1)
    if max(solution.col_value[:len(rhs)]) > TOLERANCE:
        sys.exit("no population fits the table")
    return float(model.getObjectiveValue())


def main() -> None:
    """Print both bounds, by the formulation that is quicker for the table's shape."""
    shares = read_shares(sys.argv[1])
    if len(sys.argv) > 2:
        signal.setitimer(signal.ITIMER_PROF, float(sys.argv[2]))
    start = time.process_time()
    _, treatments, outcomes = shares.shape
    minimise = by_transport if outcomes**treatments <= shares.size else by_generation
    cells, effects = profile_cells(shares)
    lower = minimise(shares, cells, effects)
    upper = -minimise(shares, cells, -effects)
    print(lower, upper, time.process_time() - start)


if __name__ == "__main__":
    main()
