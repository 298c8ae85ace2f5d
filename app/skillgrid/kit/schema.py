"""Base classes for what crosses the API."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from skillgrid.kit.derived import prefer_kept_values
from skillgrid.kit.field_docs import describe_fields

_Item = TypeVar("_Item")


class _Schema(BaseModel):
    # A process uses few of them, so each is built on its first use.
    model_config = ConfigDict(defer_build=True, json_schema_extra=describe_fields)


class Input(_Schema):
    """Written by users, so a misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Output(_Schema):
    """Written by Skillgrid. Unknown fields are ignored, so old clients read new servers."""

    model_config = ConfigDict(
        frozen=True,
        from_attributes=True,
        json_schema_serialization_defaults_required=True,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        prefer_kept_values(cls)


class Page(Output, Generic[_Item]):
    items: list[_Item]
    next_cursor: str | None = Field(description="Null on the last page.")
