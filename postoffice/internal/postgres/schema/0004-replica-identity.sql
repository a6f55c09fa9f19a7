-- A publication forbids UPDATE and DELETE on a table with no replica identity. Every other table has its primary key.
-- A new column would do as well, but would stop each subscriber that lacks it.
ALTER TABLE saipost_barrier REPLICA IDENTITY FULL;
