"""A class for each type of field, by the name that the config gives the type."""

from typing import Annotated

from pydantic import Discriminator

from stream.plan.fields.categorical import CategoricalField
from stream.plan.fields.numeric import NumericField

FIELD_TYPES: dict[str, type[NumericField | CategoricalField]] = {
    "numeric": NumericField,
    "categorical": CategoricalField,
}
StoredField = Annotated[NumericField | CategoricalField, Discriminator("type")]
