"""What a user may say about a file. Left out, each is worked out from the file itself."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, field_validator

Task: TypeAlias = Literal["classification", "regression"]

ROLE_OPTIONS = ("ignore", "keep", "categorical", "numeric")
COLUMN_OPTIONS = ("target", *ROLE_OPTIONS)
DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}


class ReadOptions(BaseModel):
    """How to read a table. A column is given by its name, or by its position from 1."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    target: str | None = Field(
        default=None,
        description="The column to predict: a name, or a position from 1. By default the last.",
    )
    task: Task | None = Field(
        default=None, description="Whether the target holds classes, or amounts for a regression."
    )
    ignore: list[str] = Field(default=[], description="Columns to leave out.")
    keep: list[str] = Field(
        default=[],
        description="Columns to use although they look like identifiers, dates or the target.",
    )
    categorical: list[str] = Field(
        default=[], description="Columns to read as categories, whatever they hold."
    )
    numeric: list[str] = Field(
        default=[], description="Columns to read as numbers; other text in them counts as missing."
    )
    missing: list[str] = Field(
        default=[], description="Values that mean missing, beside empty cells, ?, NA and the like."
    )
    not_missing: list[str] = Field(
        default=[], description="Values such as NA that are real values in this file."
    )
    header: bool | None = Field(
        default=None, description="Whether the first row names the columns."
    )
    skip_rows: int | None = Field(
        default=None, ge=0, le=10_000, description="The number of lines above the table."
    )
    delimiter: str | None = Field(
        default=None,
        description="What separates the fields: one character, or comma, semicolon, tab or space.",
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    encoding: str | None = Field(
        default=None,
        description="The encoding of text with no byte-order mark, such as cp1252. "
        "By default UTF-8.",
    )
    sheet: str | None = Field(
        default=None, description="The sheet of a workbook: a name, or a position from 1."
    )

    def stated(self) -> dict[str, Any]:
        """The options that are not left to the file."""
        values = {name: getattr(self, name) for name in ReadOptions.model_fields}
        return {name: value for name, value in values.items() if value not in (None, [], "")}

    @field_validator(
        "ignore", "keep", "categorical", "numeric", "missing", "not_missing", mode="before"
    )
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str | int | float) else value

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is None:
            return None
        character = DELIMITER_NAMES.get(value.lower(), value)
        if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
            raise ValueError("give one ASCII character, or comma, semicolon, tab or space")
        return character
