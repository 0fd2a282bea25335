#!/usr/bin/env python3
"""Copies a Parquet file, with a signature on one column of each row. It needs pyarrow.

Usage: sign-parquet.py KEY INPUT COLUMN OUTPUT

The column is of binary or string, and its name is the signatures' context. To check them:

    table = pyarrow.parquet.read_table(OUTPUT)
    assert pqsign.PublicKey.load("NAME.pub").verify_batch(table[COLUMN], table["signature"], COLUMN.encode()).all()
"""

import os
import sys

import pqsign
import pyarrow as pa
import pyarrow.parquet as pq

ROWS_AT_ONCE = 250_000  # enough for a GPU, and about 1 GB of signatures

key_path, source_path, column, output_path = sys.argv[1:]
source = pq.ParquetFile(source_path)
if source.schema_arrow.names.count(column) != 1:
    sys.exit(f"{source_path} must have one column called {column}")
if "signature" in source.schema_arrow.names:
    sys.exit(f"{source_path} has a column called signature already")
schema = source.schema_arrow.append(pa.field("signature", pa.large_binary(), nullable=False))

with pqsign.PrivateKey.load(key_path) as key, open(output_path, "xb") as output:
    try:
        with pq.ParquetWriter(output, schema) as writer:
            for rows in source.iter_batches(ROWS_AT_ONCE):
                signatures = pa.array(key.sign_batch(rows[column], context=column.encode()))
                writer.write_batch(pa.record_batch([*rows.columns, signatures.cast(pa.large_binary())], schema=schema))
    except BaseException:
        os.remove(output_path)  # or it would pass for the whole file
        raise
