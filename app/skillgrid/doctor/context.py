"""What each subject of a checkup is given."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from skillgrid.connections.catalog import Catalog
from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.services import Services


@dataclass(frozen=True)
class CheckupContext:
    services: Services
    project_id: str

    async def catalog(self) -> Catalog:
        return await self.services.catalog(self.project_id)

    async def has_server_keys(self) -> bool:
        """Say whether the project may use the keys in the server's environment."""
        shared_with = self.services.settings.server_key_projects
        return self.project_id in shared_with or await self.services.access.local_mode()


Subject = Callable[[CheckupContext], AsyncIterator[CheckupFinding]]
"""Looks at one part of the server. It spends nothing and calls no provider.

What only the operator may see, such as a path or an address, goes in a finding's `detail`.
"""
