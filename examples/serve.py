"""A server on this machine that plays the examples' models, in OpenAI's chat format and Anthropic's."""

import json
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def server(reply: Callable[[str, str], str], port: int) -> ThreadingHTTPServer:
    """`reply(model, prompt)` gives each answer. Port 0 takes any that is free."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            model, content = request["model"], request["messages"][-1]["content"]
            prompt = content if isinstance(content, str) else "".join(part["text"] for part in content)
            text = reply(model, prompt)
            tokens = len(prompt) // 4 + 1, len(text) // 4 + 1
            if "/messages" in self.path:
                events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(model, text, *tokens))
                kind, body = "text/event-stream", "".join(events).encode()
            else:
                kind, body = "application/json", json.dumps(_completion(model, text, *tokens)).encode()
            self.send_response_only(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    return Server(("127.0.0.1", port), Handler)


def _completion(model: str, text: str, read: int, written: int) -> dict[str, Any]:
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {"id": "stand-in", "model": model, "choices": [choice], "usage": usage}


def _events(model: str, text: str, read: int, written: int) -> Iterator[dict[str, Any]]:
    message = {"id": "stand-in", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": read, "output_tokens": 0}}}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": written}}
    yield {"type": "message_stop"}
