"""A bad network between a client and a server on loopback."""

import asyncio
from contextlib import closing, contextmanager
from itertools import chain, repeat

from skillgrid.kit.hosting import in_thread, listen, url_of


class Relay:
    """Breaks each connection once it has carried so much of the reply. The last figure repeats."""

    def __init__(self, port, *most_bytes):
        self._port, self._most_bytes = port, chain(most_bytes, repeat(most_bytes[-1]))
        self.connections = 0

    @contextmanager
    def running(self):
        async def main(stop, on_ready):
            # From Python 3.12, `async with` would wait for the server to drop its idle connections.
            with closing(await asyncio.start_server(self._relay, sock=listener)):
                on_ready()
                await stop.wait()

        with listen("127.0.0.1", 0) as listener, in_thread(main):
            self.url = url_of(listener)
            yield self

    async def _relay(self, from_client, to_client):
        self.connections += 1
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        sending = asyncio.create_task(_copy(from_client, to_server))
        try:
            left = next(self._most_bytes)
            while left and (chunk := await from_server.read(left)):
                to_client.write(chunk)
                left -= len(chunk)
        finally:
            sending.cancel()
            to_server.close()
            to_client.close()


async def _copy(reader, writer):
    while chunk := await reader.read(2**16):
        writer.write(chunk)
