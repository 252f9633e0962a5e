"""The one path from columns to verdicts. It does no I/O and reads no clock."""
