FROM read_parquet('tests/fixtures/lake/*/*/*.parquet');
-- error no file matches *.parquet
