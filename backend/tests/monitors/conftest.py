from backend.tests.fleet.conftest import host, no_gathering, own_site, shared_site, site

__all__ = ["host", "no_gathering", "own_site", "shared_site", "site"]
