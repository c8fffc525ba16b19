"""Works out what a setup.py would pass to `setup()`, from its syntax tree.

Nothing of the script reaches Python's own `exec`, `eval` or `import`. The tree is walked over
plain values (text, numbers, containers), in a make-believe world that holds only the source
tree's files and a target's version numbers. Whatever lies outside that world is `UNKNOWN`.
"""
