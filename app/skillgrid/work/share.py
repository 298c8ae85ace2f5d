"""What a batch lends each of its runs."""

import asyncio
from dataclasses import dataclass

from skillgrid.llm.budget import Budget
from skillgrid.work.tables import WorkRow


@dataclass
class Share:
    budget: Budget
    concurrency: int
    turns: asyncio.Semaphore
    """Has that many. Every call of the batch holds one."""
    rank: int
    """The run's place in the batch."""
    row: WorkRow
    """The run, as its recorder has it while it is under way."""
