"""The typed configuration. Its defaults stand in config/config.yaml alone."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from lhc_anomaly.config.study import Config
from lhc_anomaly.errors import InputError

__all__ = ["Config", "load_config"]


def _find_models(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _find_models(argument)


def _list_keys_at(place: Sequence[Any]) -> list[str]:
    """List the keys that a section may have. Names that the user gave are passed over."""
    model: type[BaseModel] = Config
    for key in place:
        if key in model.model_fields:
            model = next(_find_models(model.model_fields[key].annotation), model)
    return list(model.model_fields)


def _describe_error(error: Any) -> str:
    place = ".".join(str(key) for key in error["loc"])
    if error["type"] == "extra_forbidden":
        close = get_close_matches(str(error["loc"][-1]), _list_keys_at(error["loc"][:-1]), 1, 0.7)
        return f"{place}: unknown key" + (f"; did you mean {close[0]!r}?" if close else "")
    if error["type"] == "value_error":
        return f"{place}: {error['ctx']['error']}".removeprefix(": ")
    if error["type"] == "missing":
        return f"{place}: is required"
    return f"{place}: {error['msg'][0].lower()}{error['msg'][1:]}, got {error['input']!r}"


def load_config(raw: Mapping[str, Any]) -> Config:
    """Check merged settings, and report everything that is wrong with them in one message."""
    try:
        return Config.model_validate({k: v for k, v in raw.items() if k != "pathvars"})
    except ValidationError as failure:
        lines = "".join(f"\n  {_describe_error(error)}" for error in failure.errors())
        raise InputError(f"The configuration is not valid:{lines}") from None
