"""The few operations on files that a catalog needs, in a folder or in an S3 bucket."""

from __future__ import annotations

import errno
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from svdist.errors import InputError


class UnreachableError(OSError):
    """The server does not answer, or answers with an error of its own, which may pass."""


class Folder:
    remote = False

    def __init__(self, location: str) -> None:
        self._root = Path(location).expanduser().absolute()
        if self._root.is_file():
            raise InputError(f"{location} is a file, but a catalog is a folder.")

    def url(self, path: str = "") -> str:
        return f"{self._root}/{path}" if path else str(self._root)

    def read(self, path: str) -> bytes:
        return (self._root / path).read_bytes()

    def open(self, path: str) -> Any:
        return (self._root / path).open("rb")

    reading = open

    def size(self, path: str) -> int:
        return (self._root / path).stat().st_size

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._root / folder)  # noqa: PTH208 (Path objects cost each commit)
        except FileNotFoundError:
            return []

    def modified(self, folder: str) -> dict[str, float]:
        """When each file below `folder` was written."""
        times = {}
        for path in (self._root / folder).rglob("*.*"):
            with suppress(FileNotFoundError):
                times[path.relative_to(self._root).as_posix()] = path.stat().st_mtime
        return times

    def create(self, path: str, content: bytes) -> None:
        """Write a whole file durably, or nothing. `FileExistsError` if the name is taken."""
        final = self._root / path
        draft = final.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            _make_folder(final.parent)
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            _link(draft, final)
            _sync(final.parent)
        except FileExistsError:
            raise
        except OSError as error:
            raise OSError(
                f"Cannot write to the catalog {self._root}: {error.strerror}. "
                "What was stored before is intact."
            ) from error
        finally:
            with suppress(OSError):
                draft.unlink()

    def delete(self, paths: Iterable[str]) -> None:
        for path in paths:
            (self._root / path).unlink(missing_ok=True)


def _link(draft: Path, final: Path) -> None:
    """Unlike a rename, a link never replaces another writer's file, on NFS too."""
    try:
        os.link(draft, final)
    except OSError as error:
        if error.errno in (errno.EPERM, errno.ENOTSUP):
            reason = "its file system has no hard links (FAT, some network drives); use another"
            raise OSError(error.errno, reason) from error
        raise


def _make_folder(folder: Path) -> None:
    if not folder.exists():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


class Bucket:
    remote = True

    def __init__(self, location: str, options: Mapping[str, Any]) -> None:
        try:
            import s3fs
        except ImportError as error:
            raise InputError("A catalog on S3 needs: pip install s3fs") from error
        self._root = location.rstrip("/")
        patience = {"connect_timeout": 5, "retries": {"total_max_attempts": 2}}
        self.filesystem = s3fs.S3FileSystem(
            **{"config_kwargs": patience, **options},
            use_listings_cache=False,
            skip_instance_cache=True,
        )

    def url(self, path: str = "") -> str:
        return f"{self._root}/{path}" if path else self._root

    def read(self, path: str) -> bytes:
        with self._explained():
            content: bytes = self.filesystem.cat_file(self.url(path))
        return content

    def open(self, path: str) -> Any:
        with self._explained():
            return self.filesystem.open(self.url(path), block_size=2**20)

    @contextmanager
    def reading(self, path: str) -> Iterator[Any]:
        """An open file, whose later requests fail in the same words as any other."""
        with self.open(path) as file, self._explained():
            yield file

    def size(self, path: str) -> int:
        with self._explained():
            return int(self.filesystem.size(self.url(path)))

    def names(self, folder: str) -> list[str]:
        return [path.rpartition("/")[2] for path in self.modified(folder)]

    def modified(self, folder: str) -> dict[str, float]:
        prefix = self.url().removeprefix("s3://") + "/"
        with suppress(FileNotFoundError), self._explained():
            found = self.filesystem.find(self.url(folder), detail=True)
            return {
                path.removeprefix(prefix): about["LastModified"].timestamp()
                for path, about in found.items()
            }
        return {}

    def create(self, path: str, content: bytes) -> None:
        bucket, key, _ = self.filesystem.split_path(self.url(path))
        with self._explained():
            try:
                self.filesystem.call_s3(
                    "put_object", Bucket=bucket, Key=key, Body=content, IfNoneMatch="*"
                )
            except FileNotFoundError as error:
                raise InputError(f"The bucket {bucket} does not exist. Create it first.") from error
            except OSError as error:
                code = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
                if code in ("PreconditionFailed", "ConditionalRequestConflict"):
                    raise FileExistsError(path) from error
                raise

    def delete(self, paths: Iterable[str]) -> None:
        if urls := [self.url(path) for path in paths]:
            with suppress(FileNotFoundError), self._explained():
                self.filesystem.rm(urls)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from botocore.exceptions import BotoCoreError, NoCredentialsError

        try:
            yield
        except (FileNotFoundError, FileExistsError):
            raise
        except (NoCredentialsError, PermissionError):
            # The server's own words can quote the key.
            raise InputError(
                f"Access to {self._root} was refused. Check AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
            ) from None
        except (BotoCoreError, OSError) as error:
            raise UnreachableError(
                f"Cannot reach the catalog {self._root} ({type(error).__name__}). "
                "Check the network and AWS_ENDPOINT_URL."
            ) from None


Storage = Folder | Bucket


def storage_at(location: str, options: Mapping[str, Any]) -> Storage:
    scheme, separator, rest = location.partition("://")
    if not separator:
        return Folder(location)
    if scheme != "s3" or not rest.strip("/"):
        raise InputError("A catalog is a folder or s3://BUCKET/PATH.")
    if set(rest) & set("@?*["):
        raise InputError(
            "Give the catalog as plain s3://BUCKET/PATH. Credentials belong in AWS_ACCESS_KEY_ID "
            "and AWS_SECRET_ACCESS_KEY, and the server in AWS_ENDPOINT_URL."
        )
    return Bucket(location, options)
