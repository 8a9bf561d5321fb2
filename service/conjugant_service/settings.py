"""Settings of the service, from flags and `CONJUGANT_*` variables."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from conjugant.errors import InvalidInput, reason
from conjugant_workers.addresses import join_address, split_address


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CONJUGANT_", env_ignore_empty=True)

    database: SecretStr = Field(
        SecretStr("sqlite:///conjugant.db"), description="SQLAlchemy URL of SQLite or Postgres."
    )
    host: str = Field("127.0.0.1", description="Address to listen on.")
    port: int = Field(8000, ge=1, le=65535, description="Port to listen on.")
    token: SecretStr | None = Field(
        None, description="Bearer token. Required on any address but loopback."
    )
    cpus: int | None = Field(None, ge=1, description="Cores for Ray; by default all that are free.")
    ray_address: str | None = Field(None, description="`host:port` of a Ray cluster's head.")
    plugins: Annotated[list[Path], NoDecode] = Field(
        [], description="Files of your own components, with `:` between."
    )
    lease_seconds: float = Field(
        10, ge=2, description="Silence after which a dispatcher's or worker's runs are requeued."
    )

    @field_validator("plugins", mode="before")
    @classmethod
    def _split_paths(cls, paths: Any) -> Any:
        return paths.split(":") if isinstance(paths, str) else paths

    @field_validator("ray_address")
    @classmethod
    def _check_address(cls, address: str | None) -> str | None:
        return address and join_address(*split_address(address, "ray_address"))

    @classmethod
    def read(cls, **flags: Any) -> "Settings":
        """The variables, overridden by the flags that were given."""
        try:
            return cls(**{name: flag for name, flag in flags.items() if flag not in (None, [], ())})
        except ValidationError as error:
            problem = error.errors()[0]
            own = problem.get("ctx", {}).get("error")
            message = own.message if isinstance(own, InvalidInput) else reason(problem)
            raise InvalidInput(message, str(problem["loc"][0])) from None
