"""Logins with a token, the same for either client: OAuth's client credentials, and AWS MSK's IAM."""

import os
import re
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from stream.config.root import OAuthClient
from stream.errors import BrokerError, ConfigError, install
from stream.sources.kafka.security import mechanism_of
from stream.sources.tokens import Renewed, Token, TokenError, client_credentials

_PREFIX = "sasl.oauthbearer."
_CLIENT = {
    "token.endpoint.url": "token_url",
    "client.id": "client_id",
    "client.secret": "client_secret",
    "scope": "scope",
}
_OWN = {f"{_PREFIX}{name}" for name in (*_CLIENT, "method", "extensions")}
_REGION = "sasl.aws.region"
_MSK_HOST = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")


class TokenLogin(NamedTuple):
    """To the broker, it is OAUTHBEARER."""

    token: Renewed
    extensions: dict[str, str]

    def check(self) -> None:
        """Raises if no token can be had, which a client would report only as a timeout."""
        try:
            self.token()
        except TokenError as error:
            raise BrokerError(f"Kafka's login {error}") from None


def token_login(properties: Mapping[str, str]) -> tuple[TokenLogin | None, dict[str, str]]:
    """The login, if it is one of these, and the properties that are left for the client."""
    mechanism, given = mechanism_of(properties), {name for name in properties if name.startswith(_PREFIX)}
    if mechanism == "AWS_MSK_IAM":
        login = TokenLogin(Renewed(partial(_msk_token, _region(properties))), {})
    elif (
        mechanism == "OAUTHBEARER"
        and properties.get(f"{_PREFIX}method", "").lower() == "oidc"
        and given <= _OWN
    ):
        pairs = re.findall(r"([^=,\s]+)\s*=\s*([^,]*)", properties.get(f"{_PREFIX}extensions", ""))
        login = TokenLogin(Renewed(partial(client_credentials, _client(properties))), dict(pairs))
    else:  # librdkafka has other ways to a token, and kafka-python refuses them
        return None, dict(properties)
    others = {
        name: value for name, value in properties.items() if name not in (*_OWN, _REGION, "sasl.mechanisms")
    }
    return login, others | {"sasl.mechanism": "OAUTHBEARER"}


def _client(properties: Mapping[str, str]) -> OAuthClient:
    for name in list(_CLIENT)[:3]:
        if not properties.get(_PREFIX + name):
            raise ConfigError(f"kafka.{_PREFIX}{name}: the method oidc needs it. Add it.")
    if not properties[f"{_PREFIX}token.endpoint.url"].startswith(("https://", "http://")):
        raise ConfigError(f"kafka.{_PREFIX}token.endpoint.url: this is not a URL. Start it with https://.")
    return OAuthClient.model_validate({key: properties.get(_PREFIX + name) for name, key in _CLIENT.items()})


def _region(properties: Mapping[str, str]) -> str:
    try:
        import aws_msk_iam_sasl_signer  # noqa: F401
    except ModuleNotFoundError:
        raise ConfigError(
            f"kafka.sasl.mechanism: AWS_MSK_IAM needs more packages. Run: {install('aws')}"
        ) from None
    in_host = _MSK_HOST.search(properties["bootstrap.servers"])
    if region := properties.get(_REGION) or (in_host and in_host[1]) or os.environ.get("AWS_REGION"):
        return region
    raise ConfigError(f"kafka.{_REGION}: the brokers' names do not tell it. Add it, as in eu-west-1.")


def _msk_token(region: str) -> Token:
    from aws_msk_iam_sasl_signer import MSKAuthTokenProvider

    try:
        text, expires_at_ms = MSKAuthTokenProvider.generate_auth_token(region)
    except Exception as error:  # with no credentials it fails on None, and botocore has errors of its own
        raise TokenError(
            f"got no token from AWS ({type(error).__name__}). Check the AWS credentials."
        ) from None
    return Token(text, expires_at_ms / 1000)
