"""Letting the warm server load on one core while the command loads on another."""

from skillgrid.server.folder import may_be_owned
from skillgrid.settings import load_settings
from skillgrid.warm.control import start_warm_server


def give_server_a_head_start() -> None:
    settings = load_settings()
    if not may_be_owned(settings.data_dir):
        start_warm_server(settings)
