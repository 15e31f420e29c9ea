"""What every group of settings shares."""

from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from lablda_core.errors import InputError

G = TypeVar("G", bound="Group")


def one_or_several(given: Any) -> Any:
    return (given,) if isinstance(given, str) else given


class Group(BaseModel):
    """The settings of one stage. A field's docstring is its help on the command line and in Prefect."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Validate `values`, reporting the first fault in one line."""
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            if fault["type"] == "extra_forbidden":
                raise InputError(f"There is no setting named {fault['loc'][0]!r}.") from None
            where = f" {fault['loc'][0]} = {fault['input']!r}" if fault["loc"] else ""
            reason = fault["msg"].removeprefix("Value error, ")
            raise InputError(f"Bad setting{where}: {reason}.") from None

    def only(self, group: type[G]) -> G:
        """The part of these settings that one stage reads, and that its cache key covers."""
        return group(**{name: getattr(self, name) for name in group.model_fields})
