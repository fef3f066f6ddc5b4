"""`sentinel demo`: the real daemon, and a small site on loopback that changes under it."""
