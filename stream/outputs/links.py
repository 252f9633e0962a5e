"""Where alerts and dashboards point. People keep these links, so they must outlive a change of layout."""

from zlib import crc32


def dashboard_uid(name: str) -> str:
    """The id under which Grafana keeps the dashboard of that name."""
    return f"driftgauge-{name}"


def dashboard_path(name: str) -> str:
    """The dashboard's address, relative to Grafana's root."""
    return f"/d/{dashboard_uid(name)}"


def panel_id(title: str) -> int:
    """From the title, not the position: adding a panel renumbers no other."""
    return crc32(title.encode()) % 1_000_000 + 1
