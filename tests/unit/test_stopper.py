"""A stop ends all at once, but for a call that has been sent."""

import asyncio

from skillgrid.llm.stopper import Stopper


class Stopped(Exception):
    pass


def test_only_a_call_that_is_paid_for_outlasts_a_stop():
    async def main():
        stopper, reply = Stopper(), asyncio.Future()

        async def waiting():
            async with stopper.interruptible(), stopper.interruptible():
                await asyncio.Future()

        async def paying(reply):
            async with stopper.interruptible():
                with stopper.paying():
                    return await reply

        waits, answered, unanswered = map(
            asyncio.create_task, (waiting(), paying(reply), paying(asyncio.Future()))
        )
        await asyncio.sleep(0)
        stopper.stop(Stopped, grace_seconds=3600)
        await asyncio.wait([waits])
        reply.set_result("tea")
        await asyncio.wait([answered])
        stopper.stop(Stopped, grace_seconds=0)  # A cancel, during a shutdown.
        return await asyncio.gather(waits, answered, unanswered, return_exceptions=True)

    assert list(map(type, asyncio.run(main()))) == [Stopped, str, Stopped]
