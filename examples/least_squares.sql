-- Fits y = a + b x by gradient descent with imr. Each day's rows give their part of the gradient.
--
--   tools/dev run examples/least_squares.sql

CREATE DATABASE lab PARTITIONED BY VALUE;
CREATE TABLE lab.samples (day INT, x DOUBLE, y DOUBLE) PARTITIONED BY day;
INSERT INTO lab.samples VALUES (1, -1, -1), (1, 0, 2), (2, 1, 5), (2, 2, 8), (3, -2, -4);

CREATE FUNCTION gradient(samples TABLE, fit TABLE) AS
    SELECT count(*) AS n, sum(a + b * x - y) AS da, sum((a + b * x - y) * x) AS db
    FROM samples CROSS JOIN fit;

CREATE FUNCTION descend(fit TABLE, parts TABLE, rate DOUBLE DEFAULT 0.6) AS
    SELECT a - rate * da AS a, b - rate * db AS b
    FROM fit CROSS JOIN (SELECT sum(da) / sum(n) AS da, sum(db) / sum(n) AS db FROM parts);

SELECT round(a, 6) AS a, round(b, 6) AS b
FROM imr(sqlDS((SELECT * FROM lab.samples)), (SELECT 0e0 AS a, 0e0 AS b), gradient, unionAll, descend, 30);
-- row [2.0, 3.0]
