"""The refusal, before a run starts, of a parameter that its model does not take."""

from itertools import islice

from skillgrid.connections.catalog import Catalog
from skillgrid.kit.problems import Invalid
from skillgrid.planning.assembly import outline_for
from skillgrid.planning.plan import PlannedRun


def check_parameters(run: PlannedRun, catalog: Catalog) -> None:
    # What a model takes can depend on whether it has tools, and so on the arm.
    for trial in islice(run.trials(), len(run.plan.arms) * len(run.plan.targets)):
        if trial.target.parameters():
            model = catalog.resolve(trial.target.model)
            if refusal := catalog.gateway.refusal(model, outline_for(run, trial).first_request):
                raise Invalid("parameter_refused", refusal)
