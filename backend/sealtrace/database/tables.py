"""The `MetaData` on which each feature's repository declares its tables."""

from sqlalchemy import MetaData

metadata = MetaData()
