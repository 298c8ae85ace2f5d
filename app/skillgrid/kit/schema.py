"""Base classes for what crosses the API."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from skillgrid.kit.derived import prefer_kept_values

_Item = TypeVar("_Item")


class Input(BaseModel):
    """Written by users, so a misspelt field is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Output(BaseModel):
    """Written by Skillgrid. Unknown fields are ignored, so old clients read new servers."""

    model_config = ConfigDict(
        frozen=True,
        from_attributes=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        prefer_kept_values(cls)


class Page(Output, Generic[_Item]):
    # Pydantic would look for them wherever `Page[X]` is written, and can fail on that source.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[_Item]
    next_cursor: str | None = Field(description="Null on the last page.")
