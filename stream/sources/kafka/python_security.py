"""SASL and TLS for kafka-python, which would report every fault in them as a timeout."""

import logging
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kafka.net.sasl.oauth import AbstractTokenProvider

from stream.errors import ConfigError, install
from stream.sources.kafka.oauth import TokenLogin
from stream.sources.kafka.security import PASSWORD_MECHANISMS, is_refusal, mechanism_of, protocol_of

TLS_PROPERTIES = (
    "ssl.ca.location",
    "ssl.certificate.location",
    "ssl.key.location",
    "ssl.key.password",
    "ssl.endpoint.identification.algorithm",
)


class _TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, login: TokenLogin) -> None:
        self._login = login

    def token(self) -> str:
        return self._login.token.last.text

    def extensions(self) -> dict[str, str]:
        return self._login.extensions


def security_settings(properties: Mapping[str, str], login: TokenLogin | None) -> dict[str, Any]:
    """The client's TLS context, if the protocol has one. Refuses a SASL mechanism that it lacks."""
    if (mechanism := mechanism_of(properties)) and mechanism not in PASSWORD_MECHANISMS and not login:
        raise ConfigError(
            f"kafka.sasl.mechanism: {mechanism} needs confluent-kafka. Run {install('fast')} and leave "
            f"kafka_client at auto, or use one of {', '.join(PASSWORD_MECHANISMS)}, AWS_MSK_IAM, "
            "or OAUTHBEARER with sasl.oauthbearer.method: oidc."
        )
    settings: dict[str, Any] = {"sasl_oauth_token_provider": _TokenProvider(login)} if login else {}
    return settings | ({"ssl_context": _tls(properties)} if "SSL" in protocol_of(properties) else {})


def _tls(properties: Mapping[str, str]) -> ssl.SSLContext:
    authority, certificate, key, password, identification = map(properties.get, TLS_PROPERTIES)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = (identification or "").lower() != "none"
    try:
        if authority in (None, "probe"):
            context.load_default_certs()
        elif Path(authority or "").is_dir():
            context.load_verify_locations(capath=authority)
        else:
            context.load_verify_locations(authority)
    except OSError as error:
        raise ConfigError(
            f"kafka.ssl.ca.location: {error.strerror}. Name a file of PEM certificates."
        ) from None
    if key and not certificate:
        raise ConfigError("kafka.ssl.certificate.location: ssl.key.location needs it. Add it.")
    try:
        if certificate:
            context.load_cert_chain(certificate, key, password or "")  # with None, OpenSSL would prompt
    except OSError as error:
        raise ConfigError(
            f"kafka.ssl.key.location: the key and its certificate cannot be loaded ({error.strerror}). "
            "Check that they are a pair, in PEM, and kafka.ssl.key.password."
        ) from None
    return context


class _LastFailure(logging.Filter):
    """Why a connection failed. The client says so only in its log, and from a thread of its own."""

    cause: BaseException | None = None

    def forget(self) -> None:
        self.cause = None

    def filter(self, record: logging.LogRecord) -> bool:
        for argument in record.args or ():
            if isinstance(argument, BaseException) and (self.cause is None or is_refusal(argument)):
                self.cause = argument
        return logging.getLogger("kafka").isEnabledFor(record.levelno)


last_failure = _LastFailure()
_connections = logging.getLogger("kafka.net.manager")
_connections.setLevel(logging.WARNING)
_connections.addFilter(last_failure)
