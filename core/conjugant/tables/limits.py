"""How large a table may be. Each limit is checked before the memory that it guards is taken."""

from conjugant.errors import TooLarge

MAX_FILE_BYTES = 2_000_000_000
MAX_EXPANDED_BYTES = 4_000_000_000  # What a workbook or a Parquet file unpacks to.
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000
MAX_CLASSES = 1_000
MAX_CATEGORIES = 100  # Inputs for one column; its rarer categories get none.
MAX_WIDTH = 20_000
MAX_ENCODED_CELLS = 500_000_000


def check_limit(amount: int, limit: int, what: str, remedy: str, field: str = "file") -> None:
    if amount > limit:
        raise TooLarge(f"{amount:,} {what} are past the limit of {limit:,}; {remedy}", field)


def check_shape(rows: int, columns: int) -> None:
    check_limit(columns, MAX_COLUMNS, "columns", "leave some out of the file")
    check_limit(rows, MAX_ROWS, "rows", "use a sample of them")
    check_limit(rows * columns, MAX_CELLS, "cells", "use fewer rows or columns")


def check_expansion(size: int) -> None:
    check_limit(size, MAX_EXPANDED_BYTES, "bytes of unpacked content", "use fewer rows or columns")


def check_encoded(rows: int, width: int) -> None:
    remedy = "leave out columns with many categories, or use fewer rows"
    check_limit(width, MAX_WIDTH, "network inputs", remedy, "ignore")
    check_limit(rows * width, MAX_ENCODED_CELLS, "encoded values", remedy, "ignore")
