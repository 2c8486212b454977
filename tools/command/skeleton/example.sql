LOAD '@LIBRARY@';

CREATE TABLE payments (account STRING, day DATE, amount DOUBLE);
INSERT INTO payments VALUES
    ('a', '2026-01-03', 2.5), ('b', '2026-01-02', 7), ('a', '2026-01-02', 10), ('a', '2026-01-04', NULL);

SELECT * FROM running_total(ON payments PARTITION BY account ORDER BY day COLUMN('amount'))
ORDER BY account, day;
