"""Value types that several sections of the configuration share."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Settings(BaseModel):
    """A group of keys. Text is coerced, since `--config` and YAML both give numbers as text."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


def _wrap_scalar(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _require_distinct[T](values: list[T]) -> list[T]:
    if repeated := [value for at, value in enumerate(values) if value in values[:at]]:
        raise ValueError(f"{repeated[0]!r} is listed twice")
    return values


def _require_rising(edges: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= edges[0] < edges[1]:
        raise ValueError(f"must be [low, high] with 0 <= low < high, got {list(edges)}")
    return edges


def _parse_count(value: Any) -> Any:
    """Read 1e5, which YAML leaves as text, as a count."""
    return float(value) if isinstance(value, str) and "e" in value.lower() else value


def _require_ordered(
    limits: tuple[float | None, float | None],
) -> tuple[float | None, float | None]:
    low, high = limits
    if low is not None and high is not None and low > high:
        raise ValueError(f"must be [low, high] with low <= high, got {list(limits)}")
    return limits


def _parse_option(value: Any) -> Any:
    """Read numbers such as 1e-3 and 0.10, which the YAML loader leaves as text."""
    if isinstance(value, list):
        return [_parse_option(entry) for entry in value]
    if isinstance(value, dict):
        return {_parse_option(key): _parse_option(entry) for key, entry in value.items()}
    for number in (int, float) if isinstance(value, str) else ():
        with suppress(ValueError):
            return number(value)
    return None if value == "None" else value


def _convert_to_text(value: Any) -> Any:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else value


Text = Annotated[str, BeforeValidator(_convert_to_text)]
Option = Annotated[Any, AfterValidator(_parse_option)]
Limits = Annotated[tuple[float | None, float | None], AfterValidator(_require_ordered)]
Share = Annotated[float, Field(ge=0, lt=1)]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
Count = Annotated[int, Field(gt=0), BeforeValidator(_parse_count)]
Positive = Annotated[float, Field(gt=0)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Percent = Annotated[float, Field(ge=0, le=100)]
Range = Annotated[tuple[float, float], AfterValidator(_require_rising)]
# Lists without repeats, for which a single value will do as well.
type Several[T] = Annotated[
    list[T], BeforeValidator(_wrap_scalar), AfterValidator(_require_distinct)
]
type Some[T] = Annotated[
    list[T], Field(min_length=1), BeforeValidator(_wrap_scalar), AfterValidator(_require_distinct)
]
