"""A real broker with its authorizer on. Tests set it up as a superuser, and log in as a plain user."""

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from tests.support.kafka import KafkaServer
from tests.support.processes import wait_for
from tests.support.secured import PASSWORD, USER


class AuthorizingKafka(KafkaServer):
    @classmethod
    def started(cls, folder):
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        settings = {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "group.min.session.timeout.ms": 1500,
            "super.users": "User:ANONYMOUS",
            "listener.name.users.sasl.enabled.mechanisms": "PLAIN",
            "listener.name.users.plain.sasl.jaas.config": login,
        }
        return super().started(folder, {"USERS": "SASL_PLAINTEXT"}, settings)

    @property
    def login(self):
        return {
            "bootstrap.servers": self.listeners["USERS"],
            "security.protocol": "SASL_PLAINTEXT",
            "sasl.mechanism": "PLAIN",
            "sasl.username": USER,
            "sasl.password": PASSWORD,
        }

    def allow(self, kind, name, *operations, pattern="LITERAL"):
        """The user may then do just these with that topic or group."""
        admin = self.admin()
        whose = (ResourceType[kind.upper()], name, ResourcePatternType[pattern], f"User:{USER}", "*")
        existing = AclBindingFilter(*whose, AclOperation.ANY, AclPermissionType.ANY)
        admin.delete_acls([existing])[existing].result(60)
        wanted = [
            AclBinding(*whose, AclOperation[each.upper()], AclPermissionType.ALLOW) for each in operations
        ]
        for done in admin.create_acls(wanted).values() if wanted else ():
            done.result(60)
        wait_for(lambda: sorted(admin.describe_acls(existing).result(60)) == sorted(wanted), every_s=0.02)

    def delete(self, topic):
        admin = self.admin()
        admin.delete_topics([topic])[topic].result(60)

    def members(self, group):
        admin = self.admin()
        return [each.member_id for each in admin.describe_consumer_groups([group])[group].result(60).members]
