"""Tables whose cells have types: Parquet and xlsx."""
