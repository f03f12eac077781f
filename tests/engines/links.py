"""What the readers of `recorded_links.py` tell it."""

# A table, a column, and whether the value is only copied. None where a reader cannot follow.
Origin = tuple[str | None, str, bool] | None

# A flow's name, a target's table and column, and its origins. A table is "" for a file, and None if the file does not
# spell out its name.
Link = tuple[str, tuple[str | None, str], set[Origin]]


def not_copied(origins: set[Origin]) -> set[Origin]:
    """The origins of a value that is computed from these."""
    return {origin and (origin[0], origin[1], False) for origin in origins}
