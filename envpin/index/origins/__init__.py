"""Requirements that are on no index: git repositories, archives at a URL, and local files."""
