"""The columns that describe a gallery's images."""

from functools import cached_property

import numpy as np
import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.core.enums import Status
from qualitylib.io.columns import SUBJECT_COLUMNS
from qualitylib.io.dates import read_days
from qualitylib.io.groups import group_names
from qualitylib.io.joining import Key, join
from qualitylib.io.qualities import Qualities, read_image_table
from qualitylib.io.sources import TableSource
from qualitylib.io.table import Table


class Labels:
    """Columns that describe the images, from the metadata or else beside the vectors."""

    def __init__(self, qualities: Qualities, metadata: TableSource | None, key: Key) -> None:
        self._own = qualities.table
        self._tables = [qualities.table]
        if metadata is not None:
            table, paths = read_image_table(metadata)
            rows = join(qualities.paths, paths, key, (self._own.path, table.path))
            # A missing row gives empty cells.
            places = pl.Series(rows).replace(-1, None)
            self._tables.insert(0, table.with_frame(table.frame.select(pl.all().gather(places))))

    def _holder(self, *names: str) -> Table:
        return next((table for table in self._tables if table.find(*names)), self._tables[0])

    @cached_property
    def subjects(self) -> Array:
        """Whose each image is; empty where that is unknown."""
        table = self._holder(*SUBJECT_COLUMNS)
        column = table.find(*SUBJECT_COLUMNS)
        return table.labels(column).to_numpy().astype(str) if column else np.full(len(table), "")

    def groups(self, name: str) -> Array:
        """Each image's group in a column; empty for none."""
        table = self._holder(f"listed_{name}", name)
        return group_names(table, table.find(f"listed_{name}") or table.require(name))

    def days(self, name: str) -> Array:
        """Each image's day in a column; empty for none."""
        table = self._holder(name)
        return read_days(table, table.require(name)).to_numpy()

    @cached_property
    def unreadable(self) -> Array:
        """Marks the files that could not be read."""
        column = self._own.find("status")
        if column is None:
            return np.zeros(len(self._own), bool)
        return (self._own.text(column) == Status.ERROR.value).to_numpy()
