"""The local app: a server on loopback, and the page in `static` that it serves."""
