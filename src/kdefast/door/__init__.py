"""The one place where what users pass is checked and converted."""
