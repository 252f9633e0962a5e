"""A real broker with a listener for each way to log in, and the certificates that go with it."""

import trustme
from cryptography.hazmat.primitives import serialization

from tests.support.kafka import KafkaServer

USER, PASSWORD, KEY_PASSWORD = "monitor", "right-s3cret", "key-s3cret"
_MODULES = "org.apache.kafka.common.security"


def write_certificates(folder):
    """`other-ca` and `stranger` are of an authority that the broker does not know."""
    authority, other = trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    other.cert_pem.write_to_path(folder / "other-ca.pem")
    locked = serialization.BestAvailableEncryption(KEY_PASSWORD.encode())
    for name, issued, encryption in (
        ("broker", authority.issue_cert("127.0.0.1"), serialization.NoEncryption()),
        ("client", authority.issue_cert(USER), locked),
        ("stranger", other.issue_cert(USER), locked),
    ):
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
        key = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)
        (folder / f"{name}.key").write_bytes(key)
        (folder / f"{name}.pem").write_bytes(issued.cert_chain_pems[0].bytes())
    (folder / "keystore.pem").write_text(
        (folder / "broker.key").read_text() + (folder / "broker.pem").read_text()
    )


def secured_kafka(folder):
    write_certificates(folder)
    scram = f"{_MODULES}.scram.ScramLoginModule required;"
    plain = f'{_MODULES}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
    oauth = f'{_MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";'
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "keystore.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl.oauthbearer.sasl.jaas.config": oauth,
        "listener.name.sasl.oauthbearer.connections.max.reauth.ms": 3_600_000,  # so that a token's end counts
        "listener.name.sasl.plain.sasl.jaas.config": plain,
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": scram,
        "listener.name.bare.sasl.enabled.mechanisms": "SCRAM-SHA-256",
        "listener.name.bare.scram-sha-256.sasl.jaas.config": scram,
    }
    users = [f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={PASSWORD}]" for bits in (256, 512)]
    listeners = {"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_SSL", "BARE": "SASL_PLAINTEXT"}
    server = KafkaServer.started(folder, listeners, settings, users)
    server.folder = folder
    return server
