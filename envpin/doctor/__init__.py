"""Diagnosis of installed environments and of pasted text. Nothing here changes either."""
