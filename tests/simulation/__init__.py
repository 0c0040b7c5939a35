"""A whole site in one process: the real controller, warden and isolation service, with fakes at the edges."""
