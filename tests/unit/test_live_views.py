"""Rich draws in one thread while events arrive in another."""

import io
import threading

from rich.console import Console

from skillgrid.cli import watching


def test_a_view_is_not_drawn_while_it_takes_an_event(monkeypatch):
    lives, steps, drawers = [], [], []
    live = watching.Live
    monkeypatch.setattr(watching, "Live", lambda **given: lives.append(given) or live(**given))

    def take(_event):
        steps.clear()
        drawers.append(threading.Thread(target=lives[0]["get_renderable"]))
        drawers[0].start()
        drawers[0].join(0.05)
        steps.append("taken")

    out = Console(file=io.StringIO())
    watching.draw_live(out, ["an event"], take, lambda: steps.append("drawn") or "")
    drawers[0].join()

    assert steps[:2] == ["taken", "drawn"]
