-- k-means by imr: the points are read once, and each round moves the centres to their points' mean.
--
--   tools/dev run examples/kmeans.sql

CREATE TABLE points (x DOUBLE, y DOUBLE);
INSERT INTO points VALUES (0, 0), (0, 2), (2, 0), (2, 2), (10, 10), (10, 14), (14, 10), (14, 14);

-- kmeans_step gives, for each centre, how many of a group's points are nearest and their sums.
-- A centre with no points stays where it is.
CREATE FUNCTION move(centres TABLE, sums TABLE) AS
    SELECT id, coalesce(s.x, c.x) AS x, coalesce(s.y, c.y) AS y
    FROM centres c
    LEFT JOIN (SELECT id, sum(x) / sum(points) AS x, sum(y) / sum(points) AS y FROM sums GROUP BY id) s
    USING (id);

CREATE FUNCTION settled(old TABLE, new TABLE) AS
    SELECT max(abs(new.x - old.x) + abs(new.y - old.y)) < 1e-9 FROM old JOIN new USING (id);

SELECT * FROM imr(sqlDS((SELECT * FROM points)),
                  (SELECT * FROM (VALUES (1, 0e0, 0e0), (2, 1e0, 2e0)) AS start(id, x, y)),
                  kmeans_step, unionAll, move, settled)
ORDER BY id;
-- row [1, 1.0, 1.0]
-- row [2, 12.0, 12.0]
