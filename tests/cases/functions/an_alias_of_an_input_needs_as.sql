CREATE TABLE orders (k INT, ts TIMESTAMP);
SELECT * FROM sessionize(ON orders o PARTITION BY k ORDER BY ts TIMECOLUMN('ts') TIMEOUT(60));
-- error alias needs AS
