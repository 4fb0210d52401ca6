from tests.servers.hosts import host

__all__ = ["host"]
