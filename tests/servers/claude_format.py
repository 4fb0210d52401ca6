"""A stand-in for the Claude Code program. It hands each call to the loopback server and prints the answer."""

import json
import sys

from aiohttp import web

from tests.servers import anthropic_format

PROGRAM = """#!{python} -IS
import json, os, socket, sys
system = open(sys.argv[sys.argv.index("--system-prompt-file") + 1], encoding="utf-8").read()
call = dict(arguments=sys.argv[1:], environment=dict(os.environ), files=os.listdir(), system=system)
call.update(model=sys.argv[sys.argv.index("--model") + 1], prompt=sys.stdin.buffer.read().decode())
body = json.dumps(call).encode()
with socket.create_connection(("127.0.0.1", {port})) as server:
    server.sendall(b"POST /claude HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n%s" % (len(body), body))
    sys.stdout.buffer.write(server.makefile("rb").read().partition(b"\\r\\n\\r\\n")[2])
"""


def install(folder, server):
    """Write the program into `folder`, which is to be the whole of the PATH."""
    folder.mkdir()
    program = folder / "claude"
    program.write_text(PROGRAM.format(python=sys.executable, port=server.root.rpartition(":")[2]))
    program.chmod(0o755)


def check(body):
    return []  # its arguments are described only in its docs


def messages(body):
    return [{"role": "system", "content": body["system"]}, {"role": "user", "content": body["prompt"]}]


def error(action):
    return {
        "type": "result",
        "subtype": "success",
        "is_error": True,
        "api_error_status": action.status,
        "result": action.message,
    }


def events(answer):
    whole = anthropic_format.message(answer)
    yield {"type": "system", "subtype": "init", "model": answer.served}
    for block in whole["content"]:
        yield {"type": "assistant", "message": whole | {"content": [block], "stop_reason": None}}
    result = {"result": answer.text, "stop_reason": whole["stop_reason"], "usage": whole["usage"]}
    yield {"type": "result", "subtype": "success", "is_error": False, **result}


def printed(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def response(answer, body):
    return web.Response(text=printed(events(answer)))


def routes(server):
    async def complete(request):
        return await server.handle(request, sys.modules[__name__])

    return [web.post("/claude", complete)]
