import asyncio

from skillgrid.llm.throttle import Throttle


def test_a_429_halves_the_calls_at_once_and_replies_win_them_back():
    throttle, in_flight, seen = Throttle(8, longest_wait_seconds=1), set(), []

    async def call(number):
        async with throttle.slot("m", print):
            in_flight.add(number)
            seen.append(len(in_flight))
            await asyncio.sleep(0.01)
            in_flight.remove(number)

    async def refused():
        try:
            async with throttle.slot("m", print):
                await asyncio.sleep(0.01)
                throttle.slow_down(0.05)
                raise ConnectionError
        except ConnectionError:
            pass

    async def main():
        await asyncio.gather(*(refused() for _ in range(8)))
        await asyncio.gather(*map(call, range(60)))

    asyncio.run(main())

    assert seen[:4] == [1, 2, 3, 4]
    assert seen[4] < 5
    assert max(seen) == 8


def test_a_caller_that_asks_again_at_once_goes_behind_those_waiting():
    throttle, admitted = Throttle(1, longest_wait_seconds=1), []

    async def call(name, times):
        for _ in range(times):
            async with throttle.slot("m", print):
                admitted.append(name)
                await asyncio.sleep(0)

    async def both():
        await asyncio.gather(call("large", 3), call("small", 1))

    asyncio.run(both())

    assert admitted == ["large", "small", "large", "large"]
