"""Bearer tokens for Kafka and for the registry. No error quotes a secret or a token."""

import base64
import json
import time
from collections.abc import Callable
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode, urlsplit
from urllib.request import Request, urlopen

from stream.config.root import OAuthClient

_TIMEOUT_S = 10
_UNSTATED_LIFE_S = 300
_RENEW_AT = 0.8  # of a token's life


class TokenError(Exception):
    """No token could be had. The message follows the name of what needed one."""


class Token(NamedTuple):
    """As both Kafka clients want it."""

    text: str
    expires_at_s: float


class Renewed:
    """Keeps a token for most of its life."""

    def __init__(self, fetch: Callable[[], Token]) -> None:
        self._fetch, self.last, self._renew_at_s = fetch, Token("", 0), 0.0

    def __call__(self) -> Token:
        if (now_s := time.time()) >= self._renew_at_s:
            self.last = self._fetch()
            self._renew_at_s = now_s + _RENEW_AT * (self.last.expires_at_s - now_s)
        return self.last

    def forget(self) -> None:
        """For when the token has been refused."""
        self._renew_at_s = 0


def client_credentials(client: OAuthClient) -> Token:
    """The grant of RFC 6749, section 4.4."""
    form = {"grant_type": "client_credentials", **({"scope": client.scope} if client.scope else {})}
    request = Request(client.token_url, urlencode(form).encode(), {"Accept": "application/json"})
    login = base64.b64encode(f"{quote_plus(client.client_id)}:{quote_plus(client.client_secret)}".encode())
    request.add_unredirected_header("Authorization", f"Basic {login.decode()}")
    provider = f"got no token from {urlsplit(client.token_url).hostname}"
    try:
        with urlopen(request, timeout=_TIMEOUT_S) as reply:
            answer = json.load(reply)
        if not (text := answer["access_token"]).isprintable():
            raise ValueError
        return Token(text, time.time() + float(answer.get("expires_in") or _UNSTATED_LIFE_S))
    except HTTPError as error:
        error.close()
        raise TokenError(
            f"{provider} (HTTP {error.code}). Check the client's id, secret and scope."
        ) from None
    except (OSError, HTTPException) as error:
        raise TokenError(f"{provider} ({getattr(error, 'reason', error)}). Check the token's URL.") from None
    except ValueError, KeyError, TypeError, AttributeError:
        raise TokenError(f"{provider}, whose answer holds none. Check the token's URL.") from None
