"""Judging windows, and the incidents and the diagnosis that follow."""
