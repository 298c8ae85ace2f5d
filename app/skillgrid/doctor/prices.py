"""The age of the prices, and the models that have none."""

from collections.abc import AsyncIterator

from skillgrid.doctor.choosing import configured_models
from skillgrid.doctor.context import CheckupContext
from skillgrid.doctor.findings import Topic
from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.kit.text import count, listed
from skillgrid.llm.price_warnings import STALE_AFTER_DAYS
from skillgrid.storage.columns import now


async def prices(context: CheckupContext) -> AsyncIterator[CheckupFinding]:
    topic, catalog, today = Topic("prices"), await context.catalog(), now().date()
    price_map = catalog.gateway.price_map
    age_days = (today - price_map.date).days
    found = f"They date from {price_map.date}, {count(age_days, 'day')} ago."
    if age_days > STALE_AFTER_DAYS:
        found += " If they have risen, the bill can pass the budget."
        yield topic.warning(found, "Run `skillgrid prices update` where the server runs.")
    else:
        yield topic.ok(found)

    if fault := price_map.file_fault():
        mend = "Mend or delete the file, which is SKILLGRID_PRICES_FILE."
        yield Topic("price_file").warning("The file of newer prices is damaged.", mend, fault)

    models = configured_models(catalog, today)
    if unpriced := [model.name for model in models if model.price is None]:
        found = f"No price is known for {listed(unpriced, 5)}, so no budget can cap the cost."
        mend = "Give one with `skillgrid connection add NAME --model MODEL=IN,OUT`."
        yield Topic("unpriced_models").warning(found, mend)
