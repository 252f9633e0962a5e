"""Kafka's refusals in plain words. Both clients give them by the protocol's own codes."""

from enum import IntEnum

from stream.errors import BrokerError, DriftgaugeError, TopicError


class Code(IntEnum):
    """The error codes of Kafka's protocol that are told apart."""

    UNKNOWN_TOPIC_OR_PARTITION = 3
    INVALID_TOPIC = 17
    INCONSISTENT_GROUP_PROTOCOL = 23
    INVALID_GROUP_ID = 24
    INVALID_SESSION_TIMEOUT = 26
    TOPIC_AUTHORIZATION_FAILED = 29
    GROUP_AUTHORIZATION_FAILED = 30
    GROUP_MAX_SIZE_REACHED = 81
    FENCED_INSTANCE_ID = 82


_TOPIC_FAULTS: dict[int, str] = {
    Code.INVALID_TOPIC: "that is not a valid name. Correct it in the config.",
    Code.TOPIC_AUTHORIZATION_FAILED: "its ACLs deny this user. Allow Read and Describe on that Topic.",
}
_GROUP_FAULTS: dict[int, str] = {
    Code.INCONSISTENT_GROUP_PROTOCOL: "another kind of program uses it. Change kafka.group.id.",
    Code.INVALID_GROUP_ID: "that is not a valid name. Change kafka.group.id.",
    Code.INVALID_SESSION_TIMEOUT: "kafka.session.timeout.ms is outside the broker's limits. Change it.",
    Code.GROUP_AUTHORIZATION_FAILED: (
        "its ACLs deny this user. Allow Read and Describe on that Group, "
        "or set kafka.group.id to one that is allowed."
    ),
    Code.GROUP_MAX_SIZE_REACHED: "it is full. Run fewer replicas, or raise the broker's group.max.size.",
}
OF_GROUP = frozenset(_GROUP_FAULTS)
REFUSALS = OF_GROUP | {Code.TOPIC_AUTHORIZATION_FAILED, Code.FENCED_INSTANCE_ID}
"""The codes that keep a consumer from reading until somebody acts."""


class RefusedError(BrokerError):
    """One of the `REFUSALS`, or an error that is fatal to the client, as the client gave it."""

    def __init__(self, code: int, cause: object, topic: str = "", is_fatal: bool = False) -> None:
        super().__init__(f"Kafka refused: {cause}.")
        self.code, self.cause, self.topic, self.is_fatal = code, cause, topic, is_fatal


def topic_error(topic: str, code: int) -> TopicError:
    """Why the topic cannot be read, and the fix."""
    fault = _TOPIC_FAULTS.get(code, f"it gave error code {code}. Check the topic and its leaders.")
    return TopicError(f'Kafka refused the topic "{topic}": {fault}', topic)


def group_error(group: str, code: int) -> BrokerError:
    """Why the group cannot be joined, and the fix."""
    return BrokerError(f'Kafka refused the consumer group "{group}": {_GROUP_FAULTS[code]}')


def fenced(group: str, instance: str | None) -> DriftgaugeError:
    """Not a `BrokerError`, which is tried again: the two would then throw each other out in turn."""
    return DriftgaugeError(
        f'Another consumer joined the group "{group}" as "{instance}", so Kafka stopped this one. '
        "Give each replica its own kafka.group.instance.id, or remove it."
    )
