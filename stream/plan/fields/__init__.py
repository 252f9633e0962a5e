"""A class for each type of field, by the name that the config gives the type."""

from typing import Annotated, get_args

from pydantic import Discriminator

from stream.plan.fields.categorical import CategoricalField
from stream.plan.fields.numeric import NumericField
from stream.plan.fields.text import TextField
from stream.plan.fields.vector import VectorField

_AnyField = NumericField | CategoricalField | VectorField | TextField
FIELD_TYPES: dict[str, type[_AnyField]] = {
    kind.model_fields["type"].default: kind for kind in get_args(_AnyField)
}
StoredField = Annotated[_AnyField, Discriminator("type")]
