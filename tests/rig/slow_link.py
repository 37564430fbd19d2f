"""A TCP relay that delays every byte, for kernels with no `netem`. It ends when its stdin does.

Usage: slow_link.py ADDRESS PORT SECONDS. It passes ADDRESS:PORT on to the same port of loopback.
"""

import asyncio
import contextlib
import os
import sys
import time


async def carry(reader, writer, delay_s):
    """Pass one direction on. Pieces are under way side by side, as on a long cable."""
    under_way = asyncio.Queue()

    async def deliver():
        while True:
            due, piece = await under_way.get()
            await asyncio.sleep(due - time.monotonic())
            if not piece:
                writer.close()
                return
            writer.write(piece)

    delivery = asyncio.create_task(deliver())
    with contextlib.suppress(OSError):
        while piece := await reader.read(65536):
            under_way.put_nowait((time.monotonic() + delay_s, piece))
    under_way.put_nowait((time.monotonic() + delay_s, b""))
    await delivery


async def main(address, port, delay_s):
    async def serve(near_reader, near_writer):
        try:
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        except OSError:
            near_writer.close()
            return
        await asyncio.gather(carry(near_reader, far_writer, delay_s), carry(far_reader, near_writer, delay_s))

    await asyncio.start_server(serve, address, port)
    print("listening", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    os._exit(0)  # asyncio would complain of each connection that is still open.


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3])))
