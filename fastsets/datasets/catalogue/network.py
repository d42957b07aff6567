"""Downloading pinned files and folders."""

import hashlib
import re
import tarfile
import zlib
from pathlib import Path

from fastsets.datasets.catalogue.downloads import Archive
from fastsets.errors import InputError

_TIMEOUT_SECONDS = 60
# The chosen files are compressed already, so they take about as much room as their archive.
_MOST_GROWTH = 3


def download(url: str, target: Path, sha256: str | None = None) -> None:
    """Save the whole reply as ``target``, or nothing."""
    import pooch  # Slow to import, and needed by nothing else.

    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        pooch.retrieve(
            url,
            sha256,
            fname=target.name,
            path=target.parent,
            downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**16),
        )
    except OSError as error:
        raise OSError(f"Could not download {url}: {error}") from error
    except ValueError as error:
        raise _corrupt(url, "its SHA-256 is wrong") from error
    finally:
        logger.disabled = was_disabled


def _corrupt(url: str, sign: str) -> InputError:
    return InputError(f"The reply from {url} is corrupt or cut off: {sign}. Nothing was kept.")


def _unpack(archive: Archive, packed: Path, folder: Path) -> str:
    """Write the chosen files, and return the SHA-256 of a list of their names and checksums."""
    # No pattern admits a name that leads out of the folder.
    chosen = re.compile(f"[^/]+/{re.escape(archive.folder)}({archive.pattern})", re.ASCII)
    lines, room = [], _MOST_GROWTH * 1e6 * archive.megabytes
    with tarfile.open(packed, "r:gz") as members:
        for member in members:
            match = chosen.fullmatch(member.name)
            if match and member.isfile() and (file := members.extractfile(member)):
                if (room := room - member.size) < 0:
                    raise tarfile.TarError("it holds too much")
                content, path = file.read(), folder / match[1]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                lines.append(f"{match[1]} {hashlib.sha256(content).hexdigest()}\n")
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


def download_folder(archive: Archive, scratch: Path, server: str) -> Path:
    """Return a folder inside ``scratch`` with the archive's chosen files, checked."""
    url, folder = archive.url(server), scratch / archive.commit
    packed = folder.with_suffix(".tar.gz")
    download(url, packed)
    try:
        sha256 = _unpack(archive, packed, folder)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise _corrupt(url, str(error)) from error
    finally:
        packed.unlink()
    if sha256 != archive.sha256:
        raise _corrupt(url, "its files' SHA-256 is wrong")
    return folder
