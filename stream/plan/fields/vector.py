"""A field of vectors, such as embeddings. Each is in a region of the reference, near its centre or far."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Ints, Mask
from detectors.regions import Matrix, Regions
from stream.config.model import ModelConfig
from stream.config.parts import MAX_VECTOR, Column
from stream.errors import ConfigError
from stream.events.batch import Events
from stream.events.nested import lengths
from stream.plan.fields.faceted import CellSet, FacetedField, StoredRegions

# These were settled on the scoreboard's definitions.
_MOST_REGIONS = 32
_RINGS = (0.5, 0.85)  # the shares of the reference that are near, and that are not far
# For all of a ring and beyond, for each region, and for each region's outer rings.
_BUDGETS = 0.25, 0.25, 0.5
_LARGEST = 1e15  # whose squares still add up in 32 bits
_BLOCK_ROWS = 4096
_ROUNDING = 1.0001  # so that a vector which is repeated stays on one side of a ring


class VectorField(FacetedField):
    """A vector of another length than the reference's, or with a number that is not finite, is invalid."""

    type: Literal["vector"] = "vector"
    size: int
    regions: StoredRegions
    radii: list[float]
    """The squared distances at which the rings end."""

    @classmethod
    def fit(cls, model: ModelConfig, column: Column, reference: Events) -> Self | None:
        values = reference.vectors[column.name]
        if not (sizes := lengths(values)).any():
            return None
        size = int(np.bincount(sizes[sizes > 0]).argmax())
        matrix = _usable(values, size)[0]
        if size > MAX_VECTOR or len(matrix) <= np.count_nonzero(sizes) / 2:
            raise ConfigError(
                f"{column.key}: most of the reference's values must be lists of finite numbers, "
                f"all of one length up to {MAX_VECTOR:,}."
            )
        regions = Regions.fit(matrix, _MOST_REGIONS)
        distances = np.concatenate(
            [regions.place(matrix[at : at + _BLOCK_ROWS])[1] for at in range(0, len(matrix), _BLOCK_ROWS)]
        )
        radii = (
            np.maximum(np.quantile(distances, _RINGS), 1e-5 * np.mean(matrix[:_BLOCK_ROWS] ** 2) * size)
            * _ROUNDING
        )
        return cls(name=column.name, size=size, regions=StoredRegions.of(regions), radii=radii.tolist())

    @property
    def facets(self) -> tuple[int, ...]:
        return len(self.radii) + 1, self.regions.count

    @cached_property
    def levels(self) -> Ints:
        """The far cells come last, so that PSI has a bin for each region and one for them."""
        ring, region = np.indices(self.facets).reshape(2, -1)
        order = np.lexsort((ring, region, ring == len(self.radii)))
        return np.array([ring[order], region[order]])

    @cached_property
    def psi_starts(self) -> Ints:
        return np.append(np.arange(self.regions.count + 1) * len(self.radii), self.value_bins)

    @cached_property
    def _code_of_cell(self) -> Ints:
        return np.argsort(np.ravel_multi_index(tuple(self.levels), self.facets)).reshape(self.facets)

    def codes(self, events: Events) -> Ints:
        values = events.vectors[self.name]
        parts: list[Ints] = [np.zeros(0, np.uint8)]
        for block in (values[at : at + _BLOCK_ROWS] for at in range(0, len(values), _BLOCK_ROWS)):
            matrix, is_usable = _usable(block, self.size)
            regions, distances = self.regions.regions.place(matrix)
            codes = self._code_of_cell[np.searchsorted(self.radii, distances), regions]
            parts.append(self.with_absent(codes, lengths(block) == 0, is_usable))
        return np.concatenate(parts)

    @cached_property
    def cell_sets(self) -> list[CellSet]:
        (ring, region), (rings, count) = self.levels, self.facets
        of_ring, of_region, of_both = _BUDGETS
        sets = [
            CellSet("lies far from all that the reference has", ring == rings - 1, of_ring / 2),
            CellSet("is less typical than most of the reference", ring > 0, of_ring / 2),
        ]
        for at in range(count if count > 1 else 0):
            name = f"region {at + 1} of {count}"
            sets += [
                CellSet(f"lies in {name}", region == at, of_region / count),
                CellSet(
                    f"lies away from the centre of {name}", (region == at) & (ring > 0), of_both / count / 2
                ),
                CellSet(
                    f"lies far out beyond {name}", (region == at) & (ring == rings - 1), of_both / count / 2
                ),
            ]
        return sets

    def psi_labels(self) -> list[str]:
        return [*(f"region {at + 1}" for at in range(self.regions.count)), "far from all", "(missing)"]

    def outline(self, counts: Floats, mean: float) -> str:
        return f"vectors of {self.size:,} numbers, in {self.regions.count} regions"


def _usable(values: pa.Array, size: int) -> tuple[Matrix, Mask]:
    """The usable vectors, and which of the values those are."""
    is_usable = lengths(values) == size
    whole = values if is_usable.all() else values.filter(is_usable)
    matrix = whole.flatten().to_numpy(zero_copy_only=False).reshape(-1, size)
    if len(matrix) and not -_LARGEST < matrix.min() <= matrix.max() < _LARGEST:
        is_finite = np.all(np.abs(matrix) < _LARGEST, axis=1)
        matrix, is_usable[is_usable.copy()] = matrix[is_finite], is_finite
    return matrix, is_usable
