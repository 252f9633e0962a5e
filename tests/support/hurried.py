"""The command line, with seconds in place of the minutes that it waits for a silent broker."""

from stream.alerts import status
from stream.cli import main
from stream.service import flush_schedule

status._SILENT_MS, flush_schedule._IDLE_MS = 12_000, 2000
main()
