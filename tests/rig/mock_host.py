"""`mock_host.py FOLDER guest`: a host's `command`, which spoils one request if `FOLDER/next-VERB` says how.

`before`, `during` and `after` lose the connection at that point of the real tool's work. Anything else is
Python that changes its answer: `reply`, its first `picture` and that one's last `turn`, or all of `raw`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

SSH_FAILED = 255
folder, tool = Path(sys.argv[1]), ["dispatch-ticket", *sys.argv[2:]]
request = sys.stdin.buffer.readline()
order = folder / f"next-{json.loads(request)['call']['verb']}"
how = order.read_text() if order.exists() else None
order.unlink(missing_ok=True)
if how == "before":
    sys.exit(SSH_FAILED)

outputs = {None: None, "during": subprocess.DEVNULL}
output = outputs.get(how, subprocess.PIPE)
guest = subprocess.Popen(tool, stdin=subprocess.PIPE, stdout=output, stderr=outputs.get(how))
guest.stdin.write(request)
guest.stdin.flush()
if how is None:
    # The tool ends when home hangs up, so it has to see that.
    if order.name == "next-Follow":
        os.read(0, 1)
        guest.stdin.close()
    sys.exit(guest.wait())
if how == "during":
    sys.exit(SSH_FAILED)
answer = guest.stdout.read()
if how == "after":
    sys.exit(SSH_FAILED)

_, header, body = answer.split(b"\n", 2)
size = int(header.split()[1])
reply = json.loads(body[:size])
picture = reply["pictures"][0]
names = {"reply": reply, "picture": picture, "turn": picture["turns"][-1]["turn"], "raw": None}
exec(how, names)
text, pack = json.dumps(reply).encode(), body[size:]
sys.stdout.buffer.write(names["raw"] or b"dispatch-ticket %d %d\n" % (len(text), len(pack)) + text + pack)
