"""Bounds on what an index can make envpin read. Each is far above real use."""

MB = 1024 * 1024

LISTING_BYTES = 128 * MB  # the largest public listings are about 10 MB
METADATA_BYTES = 16 * MB  # any one file read out of an archive
ZIP_DIRECTORY_BYTES = 64 * MB
DOWNLOAD_BYTES = 16 * 1024 * MB
EXPANDED_BYTES = 4 * 1024 * MB  # an sdist, unpacked
ARCHIVE_MEMBERS = 500_000
SMALL_WHEEL_BYTES = 128 * 1024  # read whole, in one request
