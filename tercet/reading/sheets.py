def fit_row(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))
