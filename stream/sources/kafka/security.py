"""SASL and TLS, as far as both clients share them: checks before connecting, and failures in plain words."""

import re
from collections.abc import Mapping
from pathlib import Path

from stream.errors import ConfigError, suggest

PASSWORD_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
_LOGIN = ("sasl.username", "sasl.password", "sasl.mechanism", "security.protocol")
_SUSPECTS = {
    "PLAINTEXT": ("security.protocol",),
    "SSL": ("ssl.certificate.location", "security.protocol"),
    "SASL_PLAINTEXT": _LOGIN,
    "SASL_SSL": _LOGIN,
}
"""For each protocol, the properties that can make a broker hang up."""
_FILES = ("ssl.ca.location", "ssl.certificate.location", "ssl.key.location")
_SECRET = re.compile(r"password|secret|passphrase|token$|\.pem$|jaas|oauthbearer\.config")
# Neither client has a type for each of these, so they are told apart by the words of Kafka and OpenSSL.
_FAILURES = {
    r"unsupported ?sasl ?mechanism|not enabled|does not support the requested sasl": (
        "does not offer that SASL mechanism",
        "Set kafka.sasl.mechanism to one that it does.",
    ),
    r"sasl ?authentication ?(error|failed)|authentication failed": (
        "refused the login",
        "Check kafka.sasl.username and kafka.sasl.password.",
    ),
    r"certificate.verify.failed|could not be verified": (
        "has a certificate that is not trusted",
        "Check kafka.ssl.ca.location, and that the certificate names this host.",
    ),
    r"alert.(bad.certificate|certificate|unknown.ca)": (
        "refused the client's certificate",
        "Check kafka.ssl.certificate.location and kafka.ssl.key.location.",
    ),
}


def protocol_of(properties: Mapping[str, str]) -> str:
    """The security protocol in capitals, by default PLAINTEXT."""
    return properties.get("security.protocol", "PLAINTEXT").upper()


def mechanism_of(properties: Mapping[str, str]) -> str:
    """The SASL mechanism in capitals, under either of librdkafka's names; empty if there is none."""
    return properties.get("sasl.mechanism", properties.get("sasl.mechanisms", "")).upper()


def check_security(properties: Mapping[str, str]) -> None:
    """Refuses settings that are incomplete, or that either client would silently ignore."""
    protocol = protocol_of(properties)
    if protocol not in _SUSPECTS:
        hint = suggest(protocol, _SUSPECTS)
        raise ConfigError(f"kafka.security.protocol: there is no such protocol. {hint}")
    for layer, needed in (("SASL", "SASL_SSL"), ("SSL", "SSL or SASL_SSL")):
        unused = [name for name in properties if name.startswith(f"{layer.lower()}.")]
        if unused and layer not in protocol:
            raise ConfigError(
                f"kafka.{unused[0]}: {protocol} does not use it. Set kafka.security.protocol to {needed}."
            )
    if "SASL" in protocol and not mechanism_of(properties):
        raise ConfigError(f"kafka.sasl.mechanism: {protocol} needs it. Add it, as in SCRAM-SHA-512.")
    if mechanism_of(properties) in PASSWORD_MECHANISMS:
        for name in ("sasl.username", "sasl.password"):
            if not properties.get(name):
                raise ConfigError(f"kafka.{name}: {mechanism_of(properties)} needs it. Add it.")
    for name in _FILES:
        # "probe" has librdkafka search the system. The value is not quoted, lest it be a key pasted in.
        if properties.get(name, "probe") != "probe" and not _exists(properties[name]):
            raise ConfigError(f"kafka.{name}: there is no such file. Give the full path of a PEM file.")


def _exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except OSError:
        return False


def is_refusal(cause: object) -> bool:
    """Whether it says more than that the connection failed."""
    return any(re.search(pattern, str(cause), re.IGNORECASE) for pattern in _FAILURES)


def explain(properties: Mapping[str, str], cause: object) -> str:
    """One line on why the broker could not be used."""
    told, broker = without_secrets(properties, cause), f"Kafka at {properties['bootstrap.servers']}"
    for pattern, (what, fix) in _FAILURES.items():
        if re.search(pattern, str(cause), re.IGNORECASE):
            if what == "refused the login" and mechanism_of(properties) == "OAUTHBEARER":
                fix = "Check that it trusts the token's issuer, and the token's scope or the IAM policy."
            return f"{broker} {what} ({told}). {fix}"
    # A broker hangs up on whoever it refuses, and kafka-python may see that before it reads the reason.
    if re.search(r"disconnected|reset by peer|broken pipe", told, re.IGNORECASE):
        suspects = ", ".join(f"kafka.{name}" for name in _SUSPECTS[protocol_of(properties)])
        return f"{broker} closed the connection ({told}). Unless it is restarting, check {suspects}."
    # To librdkafka, a port that speaks another protocol looks like one that is down.
    return (
        f"{broker} did not answer ({told}). Check that it is running, and the settings under kafka. "
        f"Is {protocol_of(properties)} its kafka.security.protocol?"
    )


def secrets_in(properties: Mapping[str, str]) -> list[str]:
    """The values of the properties whose names mark them as secret."""
    return [value for name, value in properties.items() if value and _SECRET.search(name)]


def without_secrets(properties: Mapping[str, str], cause: object) -> str:
    """The cause as one line, with those properties' secrets masked."""
    text = str(cause)
    for secret in secrets_in(properties):
        text = text.replace(secret, "***")
    return " ".join(text.split())
