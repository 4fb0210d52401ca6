"""Loopback servers that speak the providers' wire formats.

    with serve(lambda model, messages: "R") as server:
        ...  # base_url = server.url; afterwards see server.calls

The function returns the reply's text, or an `Answer`, `Error`, `Body`, `Reset`, `Dribble` or `Stall`.
"""

from tests.servers.script import Answer, Body, Dribble, Error, Reset, Stall
from tests.servers.server import Server, serve

__all__ = ["Answer", "Body", "Dribble", "Error", "Reset", "Server", "Stall", "serve"]
