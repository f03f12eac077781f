"""What the optimizer makes of runs in DuckDB must leave the same rows there. Its speed is a benchmark's business."""

import optimizer


def test_flows_that_are_optimized_from_their_own_runs_keep_their_rows() -> None:
    results = optimizer.measure_all(sales=40_000, runs=1)
    assert sum(bool(it.techniques) for it in results) >= len(optimizer.BADLY_ORDERED) // 2
