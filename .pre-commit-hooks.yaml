- id: envpin-check
  name: envpin check
  description: Fail when a lock is out of date with its source, or one of its files was edited.
  entry: python -m envpin.commands.pre_commit
  language: python
  # A lock goes stale when some other file changes, so every lock is checked on every commit.
  pass_filenames: false
  always_run: true
