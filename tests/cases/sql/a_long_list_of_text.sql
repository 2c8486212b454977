SELECT count(*) FILTER (s IN ('s3', 's1', 's3', 'x', '', 's99', 's40')) AS found,
       count(s NOT IN ('s3', 's1', 'y', 'x', '', NULL)) AS known
FROM (SELECT nullif('s' || (i % 50)::STRING, 's7') AS s FROM range(1000) r(i));
-- row [60, 40]
