"""Connects to the EC2 API as the Terraform provider does."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from protocol import Failure


@contextmanager
def connect(connection: dict[str, Any], owner: str) -> Iterator[Any]:
    """Yields an EC2 client, and turns whatever AWS refuses into a Failure.

    owner is the account that holds the provision. In any other, an address would
    be allocated where no host can use it, or would seem to be released already.
    """
    try:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
        from botocore.parsers import ResponseParserError
    except ImportError as error:
        raise Failure(
            f"Elastic IPs need the Python package boto3, which {sys.executable} cannot import ({error}): "
            "install it (python3-boto3 on Debian and Fedora), or put a python3 that has it first on PATH"
        ) from error

    def setting(name: str) -> str | None:
        return str(connection.get(name) or "").strip() or None

    endpoint = setting("endpoint")
    if endpoint:
        # A profile that assumes a role makes an STS client of its own.
        os.environ["AWS_ENDPOINT_URL_STS"] = endpoint
    config = Config(connect_timeout=10, read_timeout=30, retries={"mode": "standard", "total_max_attempts": 4})
    try:
        session = boto3.Session(
            region_name=setting("region"),
            profile_name=setting("profile"),
            aws_access_key_id=setting("access_key"),
            aws_secret_access_key=setting("secret_key"),
            aws_session_token=setting("session_token"),
        )
        # Another EC2 API need not have STS.
        expected = setting("account_id") or (None if endpoint else owner)
        if expected:
            actual = session.client("sts", endpoint_url=endpoint, config=config).get_caller_identity()["Account"]
            if actual != expected:
                raise Failure(f"these credentials are for the account {actual}, and the provision is in {expected}")
        yield session.client("ec2", endpoint_url=endpoint, config=config)
    except NoCredentialsError as error:
        raise Failure("no AWS credentials: set the provider's keys or profile, or log in to AWS") from error
    except (BotoCoreError, ClientError, ResponseParserError) as error:
        raise Failure(str(error)) from error


def error_code(error: Exception) -> str:
    """Returns the code of an error from the API, and "" for any other."""
    return str(getattr(error, "response", {}).get("Error", {}).get("Code", ""))
