"""Whether a model's name can be used, and what may have been meant by one that is mistyped."""

from datetime import date

from pydantic import TypeAdapter, ValidationError

from skillgrid.connections.catalog import Catalog
from skillgrid.connections.model_check_schemas import ModelCheck
from skillgrid.connections.schemas import ModelName
from skillgrid.kit.problems import Invalid
from skillgrid.llm.models import Model

_MODEL_NAME: TypeAdapter[str] = TypeAdapter(ModelName)


def check_model(catalog: Catalog, name: str, today: date) -> ModelCheck:
    """Return what is known against a name. No provider is asked, so a key may yet be refused."""
    try:
        model = catalog.resolve(_MODEL_NAME.validate_python(name))
    except ValidationError:
        code, detail = "unknown_model", "A model's name has no spaces, and no ? or #."
    except Invalid as refusal:
        code, detail = refusal.code, refusal.detail
    else:
        return _check_usable(catalog, model, today)
    is_listed = name in catalog.known_names()
    nearest = [] if is_listed else catalog.nearest_names(name)
    return ModelCheck(name=name, usable=False, code=code, detail=detail, nearest=nearest)


def _check_usable(catalog: Catalog, model: Model, today: date) -> ModelCheck:
    name, code, detail, nearest = model.name, None, None, []
    if is_unlisted(catalog, model):
        code, detail, nearest = "not_listed", unlisted_remark(model), catalog.nearest_names(name)
    elif model.listing and model.listing.retired(today):
        code, detail = "retired", retired_remark(model)
    elif model.price is None and not model.subscription:
        code, detail = "no_price", f"No price is known for {name}, so no budget can cap its cost."
    return ModelCheck(name=name, usable=True, code=code, detail=detail, nearest=nearest)


def is_unlisted(catalog: Catalog, model: Model) -> bool:
    if model.listing or model.price or model.subscription:
        return False
    return model.name not in catalog.known_names()


def unlisted_remark(model: Model) -> str:
    return (
        f"No model named {model.remote_name!r} is listed for {model.endpoint.connection}, so it may"
        " not exist, and its price is unknown."
    )


def retired_remark(model: Model) -> str:
    day = model.listing.deprecation_date if model.listing else None
    return f"{model.name} was due to be retired on {day}."
