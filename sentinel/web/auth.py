"""Who may do what: the tokens, and the signed cookie that a sign-in gives."""

import hmac
import os
import secrets
import time
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import combinations
from typing import Self

from sentinel.errors import SentinelError

TOKEN = "SENTINEL_TOKEN"
COOKIE, NAME_COOKIE = "sentinel_session", "sentinel_name"
LONGEST_NAME = 60
"""An actor's name is stored with each version, and shown in a table."""
SESSION_SECONDS = 14 * 24 * 3600
"""Few people sign out, so a session runs out."""


class Role(StrEnum):
    READER = "reader"
    PUSHER = "pusher"
    OPERATOR = "operator"


VARIABLES = {
    Role.OPERATOR: TOKEN,
    Role.READER: "SENTINEL_READ_TOKEN",
    Role.PUSHER: "SENTINEL_PUSH_TOKEN",
}


@dataclass(frozen=True)
class Tokens:
    """The configured tokens, and the sessions that are signed with them."""

    by_role: dict[Role, str] = field(default_factory=dict, repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        by_role = {role: token for role, name in VARIABLES.items() if (token := _token(name))}
        if by_role and Role.OPERATOR not in by_role:
            name = VARIABLES[next(iter(by_role))]
            raise SentinelError(f"{name} is set, and {TOKEN} is not. Set {TOKEN} too.")
        for first, second in combinations(by_role, 2):
            if by_role[first] == by_role[second]:
                raise SentinelError(
                    f"{VARIABLES[second]} is the same as {VARIABLES[first]}. "
                    "Give it a value of its own."
                )
        return cls(by_role)

    @property
    def required(self) -> bool:
        return bool(self.by_role)

    def role_of_token(self, offered: str) -> Role | None:
        return next((role for role, token in self.by_role.items() if _same(offered, token)), None)

    def new_session(self, role: Role) -> str:
        """A session cookie. The role's token signs it, so changing a token ends its sessions."""
        return self._session(role, f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_hex(16)}")

    def role_of_session(self, cookie: str) -> Role | None:
        """By its signature and its time. The store knows whether it was signed out."""
        claim, expiry = cookie.rpartition(".")[0], cookie.partition(".")[0]
        signed = (role for role in self.by_role if _same(cookie, self._session(role, claim)))
        role = next(signed, None)
        return role if role and int(expiry) > time.time() else None

    def _session(self, role: Role, claim: str) -> str:
        message = f"session {role} {claim}".encode(errors="replace")
        return f"{claim}.{hmac.digest(self.by_role[role].encode(), message, 'sha256').hex()}"


def _token(variable: str) -> str:
    token = os.environ.get(variable, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise SentinelError(f"{variable} cannot travel in a header. Use printable ASCII only.")
    return token


def _same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), expected.encode())
